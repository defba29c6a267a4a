//! `host status`. It is offline, writes nothing and runs no host.

use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;

use semver::Version;
use serde::Serialize;

use super::{Context, Host, PinnedBy, Pins};
use crate::platform::Platform;
use crate::store::{Problem, State};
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

pub fn status(context: &Context, pins: &Pins, host: Host) -> Result<Status> {
    let decided = pins.decide(host)?;
    let shown = |path: PathBuf| Some(path.display().to_string());
    let inspect = || -> Result<Managed> {
        let name = decided.pin.target(host, context.platform)?.name;
        let Some(store) = context.store()? else { return Ok(Managed::default()) };
        let present = Managed { path: shown(store.payload_path(&name)), ..Managed::default() };
        Ok(match store.inspect(&name)? {
            State::Absent => Managed::default(),
            State::Corrupt(problems) => Managed { state: ManagedState::Corrupt, problems, ..present },
            State::Ready(generation) => Managed {
                state: ManagedState::Ready,
                bundle_id: Some(generation.receipt().bundle_id.clone()),
                executable: shown(generation.executable()),
                ..present
            },
        })
    };
    let managed = match inspect() {
        Err(error) if matches!(error.code(), Code::PlatformUnsupported | Code::FormatNewer) => Managed {
            state: ManagedState::Unsupported,
            reason: Some(error.to_string()),
            ..Managed::default()
        },
        managed => managed?,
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
