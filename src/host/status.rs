//! `host status`. It is offline, writes nothing and runs no host.

use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;

use semver::Version;
use serde::Serialize;

use super::{Context, Host, PinnedBy, Pins};
use crate::platform::Platform;
use crate::store::{GenerationName, Problem, State, Store};
use crate::{Code, Result};

#[derive(Serialize)]
pub struct Status {
    pub host: Host,
    pub version: Version,
    pub platform: Platform,
    pub pinned_by: PinnedBy,
    pub managed: Managed,
    pub system: System,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum ManagedState {
    Ready,
    #[default]
    Absent,
    Corrupt,
    /// The pin has nothing for this platform, or a newer mainframe wrote the generation.
    Unsupported,
}

#[derive(Default, Serialize)]
pub struct Managed {
    pub state: ManagedState,
    pub bundle_id: Option<String>,
    pub path: Option<String>,
    pub executable: Option<String>,
    pub problems: Vec<Problem>,
    /// Why it is unsupported.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
}

/// The first copy on PATH, which mainframe does not manage.
#[derive(Serialize)]
pub struct System {
    pub state: &'static str,
    pub path: Option<String>,
}

fn shown(path: PathBuf) -> Option<String> {
    Some(path.display().to_string())
}

impl Managed {
    pub fn inspect(store: Option<&Store>, name: &GenerationName) -> Result<Self> {
        let Some(store) = store else { return Ok(Self::default()) };
        let present = Self { path: shown(store.payload_path(name)), ..Self::default() };
        Ok(match store.inspect(name) {
            Err(error) => Self::unsupported(error)?,
            Ok(State::Absent) => Self::default(),
            Ok(State::Corrupt(problems)) => Self { state: ManagedState::Corrupt, problems, ..present },
            Ok(State::Ready(generation)) => Self {
                state: ManagedState::Ready,
                bundle_id: Some(generation.receipt().bundle_id.clone()),
                executable: shown(generation.executable()),
                ..present
            },
        })
    }

    /// Any other error stays one.
    fn unsupported(error: crate::Error) -> Result<Self> {
        if !matches!(error.code(), Code::PlatformUnsupported | Code::FormatNewer) {
            return Err(error);
        }
        Ok(Self { state: ManagedState::Unsupported, reason: Some(error.to_string()), ..Self::default() })
    }
}

pub fn status(context: &Context, pins: &Pins, host: Host) -> Result<Status> {
    let decided = pins.decide(host)?;
    let managed = match decided.pin.target(host, context.platform) {
        Ok(target) => Managed::inspect(context.store()?.as_ref(), &target.name)?,
        Err(error) => Managed::unsupported(error)?,
    };
    let path = on_path(&host.manifest()?.command).into_iter().next().and_then(shown);
    let system = System { state: if path.is_some() { "present" } else { "absent" }, path };
    Ok(Status {
        host,
        version: decided.pin.version,
        platform: context.platform,
        pinned_by: decided.by,
        managed,
        system,
    })
}

/// Every executable of that name in PATH's absolute folders, in order.
pub fn on_path(command: &str) -> Vec<PathBuf> {
    let is_executable =
        |path: &PathBuf| path.metadata().is_ok_and(|m| m.is_file() && m.permissions().mode() & 0o111 != 0);
    let path = std::env::var_os("PATH").unwrap_or_default();
    let folders = std::env::split_paths(&path).filter(|folder| folder.is_absolute());
    folders.map(|folder| folder.join(command)).filter(is_executable).collect()
}
