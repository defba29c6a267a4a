//! Confines this process, and all that it starts, for good.
//!
//! Landlock bounds writes, and a seccomp filter denies mounts, namespaces and, on request, network
//! sockets. Both bind the calling thread, so exec or spawn from the thread that called
//! [`Plan::enforce`]. Descriptors that are already open keep working.

#[cfg(target_os = "linux")]
mod filter;
mod grants;
mod guarded;
#[cfg(target_os = "linux")]
mod linux;
mod tools;

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use serde::Serialize;

use super::Error;
use crate::Result;
use crate::folders::Folders;
use crate::gate::{Policy, Profile};
pub use grants::workspaces;
#[cfg(target_os = "linux")]
use linux::restrict;

/// Tells a nested `exec` of the bounds around it, as `PROFILE NETWORK`. It can only narrow that one's own.
const OUTER: &str = "MAINFRAME_CONFINED";

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Network {
    None,
    All,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Occupant {
    /// Can write nothing of mainframe's.
    Command,
    /// Can also write the gate's log, denials and copies, its working memory and its jobs. Approvals and
    /// launch records stay read-only.
    Agent,
    /// A dry run, for which no folder is made.
    Nobody,
}

#[derive(Clone, Copy, Debug)]
pub struct Bounds<'a> {
    pub folders: &'a Folders,
    /// A resolved path, as [`crate::gate::project_of`] gives.
    pub project: &'a Path,
    /// Gives the workspaces. Under the `readonly` profile they are not writable.
    pub policy: &'a Policy,
    /// More writable folders or single files. A missing one is passed over, so make it first.
    pub extra: &'a [PathBuf],
    pub occupant: Occupant,
    pub network: Network,
    /// Refuse unless the kernel enforces all that is asked for.
    pub strict: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Strength {
    Kernel,
    /// The gate judged what it could read of the command.
    Checked,
    None,
}

#[derive(Clone, Debug, Serialize)]
pub struct Report {
    pub write: Strength,
    pub read: Strength,
    pub exec: Strength,
    pub network: Strength,
    /// The Landlock version in use, if there is any.
    pub landlock: Option<u32>,
    pub seccomp: bool,
    /// What was granted, apart from devices. A sandbox around this one may allow less.
    pub writable: Vec<String>,
    /// Temp folders and caches that were not granted, because something guarded lies in them.
    pub withheld: Vec<String>,
    /// Where the confinement is weaker than was asked for. To be shown on stderr.
    pub notes: Vec<String>,
}

/// What the kernel took on.
struct Enforced {
    landlock: Option<u32>,
    seccomp: bool,
}

/// Bounds that have been checked, and do not bind yet.
#[derive(Debug)]
pub struct Plan {
    grants: grants::Grants,
    profile: Profile,
    network: Network,
    strict: bool,
}

/// The profile and network of the sandbox that this process is already in.
pub(super) fn outer() -> Option<(Profile, Network)> {
    let value = std::env::var(OUTER).ok()?;
    let (profile, network) = value.split_once(' ')?;
    Some((Profile::try_from(profile.to_owned()).ok()?, clap::ValueEnum::from_str(network, false).ok()?))
}

impl Plan {
    /// Refuses a workspace or an extra folder that holds, or lies in, the store, the config or the state.
    pub fn new(bounds: &Bounds<'_>) -> Result<Self> {
        let is_offline = outer().is_some_and(|(_, network)| network == Network::None);
        Ok(Self {
            grants: grants::Grants::gather(bounds)?,
            profile: bounds.policy.profile,
            network: if is_offline { Network::None } else { bounds.network },
            strict: bounds.strict,
        })
    }

    /// For the environment of the confined program. `TMPDIR` is among them when the usual one is withheld.
    pub fn variables(&self) -> Vec<(&'static str, OsString)> {
        let network = if self.network == Network::None { "none" } else { "all" };
        let temp = self.grants.other_temp.iter().map(|temp| ("TMPDIR", temp.into()));
        temp.chain([(OUTER, format!("{} {network}", self.profile.name()).into())]).collect()
    }

    /// For a file of mainframe's own making.
    pub(super) fn also_grant(&mut self, file: &Path) {
        self.grants.writable.push(file.into());
    }

    /// After an error the thread may be partly confined: report it and exit.
    pub fn enforce(self) -> Result<Report> {
        let Enforced { landlock, seccomp } = restrict(&self.grants.writable, self.network)?;
        let is_offline = self.network == Network::None;
        let write_gap = match landlock {
            None => Some("Landlock is not available, so only the gate checks writes"),
            Some(..3) => Some("Landlock before Linux 6.2 cannot stop truncation outside the workspace"),
            Some(_) => None,
        };
        let filter_gap = (!seccomp).then_some(if is_offline {
            "seccomp is not available, so the network, mounts and namespaces are not denied"
        } else {
            "seccomp is not available, so mounts and namespaces are not denied"
        });
        let notes: Vec<String> = write_gap.into_iter().chain(filter_gap).map(String::from).collect();
        if self.strict && !notes.is_empty() {
            return Err(Error::Weak(notes.join("; ")).into());
        }
        let text = |paths: Vec<PathBuf>| paths.iter().map(|path| path.to_string_lossy().into()).collect();
        Ok(Report {
            write: if write_gap.is_none() { Strength::Kernel } else { Strength::Checked },
            read: Strength::None,
            // An interpreter, or the dynamic loader, runs any file that it can read.
            exec: Strength::Checked,
            network: if is_offline && seccomp { Strength::Kernel } else { Strength::None },
            landlock,
            seccomp,
            writable: text(self.grants.writable),
            withheld: text(self.grants.withheld),
            notes,
        })
    }
}

#[cfg(not(target_os = "linux"))]
fn restrict(_: &[PathBuf], _: Network) -> Result<Enforced, Error> {
    Ok(Enforced { landlock: None, seccomp: false })
}
