//! Which lock decides a host's pin: the project's, else the user's, else the shipped one.

use std::fmt;
use std::path::{Path, PathBuf};

use serde::Serialize;

use super::{Error, Host, LOCK_FILE, LockFile, Pin};
use crate::folders::Folders;
use crate::{Result, disk, project};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum PinnedBy {
    Project,
    User,
    Shipped,
}

/// A lock that commands may write.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Scope {
    pub lock: PathBuf,
    pub is_project: bool,
}

pub struct Decided {
    pub pin: Pin,
    pub by: PinnedBy,
    /// For a shipped pin, the user's lock, into which it is copied.
    pub scope: Scope,
}

pub struct Pins {
    pub project: Option<LockFile>,
    pub user: LockFile,
}

impl Scope {
    pub fn user(folders: &Folders) -> Self {
        Self { lock: folders.config.join(LOCK_FILE), is_project: false }
    }

    /// The nearest lock, or else a new one at the git root, or else in `folder`.
    pub fn project(folder: &Path) -> Self {
        let new = || project::git_root(folder).unwrap_or(folder).join(LOCK_FILE);
        Self { lock: project::nearest(folder, LOCK_FILE).unwrap_or_else(new), is_project: true }
    }

    /// A project's lock is for sharing.
    pub fn new_mode(&self) -> u32 {
        if self.is_project { 0o644 } else { disk::PRIVATE_FILE }
    }

    /// What to add to a command to aim it here.
    pub fn flag(&self) -> &'static str {
        if self.is_project { " --project" } else { "" }
    }
}

impl Pins {
    /// As seen from `folder`.
    pub fn load(folders: &Folders, folder: Option<&Path>) -> Result<Self> {
        let user = Scope::user(folders).lock;
        let project =
            folder.and_then(|folder| project::nearest(folder, LOCK_FILE)).filter(|lock| *lock != user);
        Ok(Self {
            project: project.as_deref().map(LockFile::read).transpose()?,
            user: LockFile::read(&user)?,
        })
    }

    /// As `scope` sees them: the user's lock knows nothing of projects.
    pub fn of_scope(folders: &Folders, scope: &Scope) -> Result<Self> {
        let project = scope.is_project.then(|| LockFile::read(&scope.lock)).transpose()?;
        Ok(Self { project, user: LockFile::read(&Scope::user(folders).lock)? })
    }

    /// The lock that takes precedence over the others.
    pub fn nearest(&self) -> &LockFile {
        self.project.as_ref().unwrap_or(&self.user)
    }

    pub fn decide(&self, host: Host) -> Result<Decided> {
        let decided = |pin: Pin, by, lock: &LockFile| {
            Ok(Decided {
                pin,
                by,
                scope: Scope { lock: lock.path.clone(), is_project: by == PinnedBy::Project },
            })
        };
        if let Some((project, pin)) =
            self.project.as_ref().and_then(|lock| Some((lock, lock.pins.get(&host)?)))
        {
            return decided(pin.clone(), PinnedBy::Project, project);
        }
        if let Some(pin) = self.user.pins.get(&host) {
            return decided(pin.clone(), PinnedBy::User, &self.user);
        }
        let shipped = LockFile::shipped()?.pins.remove(&host);
        decided(
            shipped.ok_or(Error::NoHosts { why: "the shipped lock pins none".into() })?,
            PinnedBy::Shipped,
            &self.user,
        )
    }
}

impl LockFile {
    /// For a command that was given no host.
    pub fn hosts(&self) -> Result<Vec<Host>> {
        if self.pins.is_empty() {
            return Err(Error::NoHosts { why: format!("{} pins none", self.path.display()) }.into());
        }
        Ok(self.pins.keys().copied().collect())
    }
}

impl fmt::Display for Decided {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.by {
            PinnedBy::Shipped => write!(f, "the pin shipped with mainframe {}", crate::VERSION),
            _ => write!(f, "pinned by {}", self.scope.lock.display()),
        }
    }
}
