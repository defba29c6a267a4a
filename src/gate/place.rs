//! The lie of the land for one call: the project, the home and temp folders, and the environment.

use std::cell::OnceCell;
use std::collections::HashMap;
use std::path::{Path, PathBuf};

use super::{git, names};
use crate::folders::Folders;
use crate::project::git_root;

pub const TEMP_FOLDERS: [&str; 6] =
    ["/tmp", "/var/tmp", "/dev/shm", "/private/tmp", "/private/var/tmp", "/private/var/folders"];

/// The facts about the user that a verdict depends on.
#[derive(Clone, Debug)]
pub struct Surroundings {
    pub folders: Folders,
    pub variables: HashMap<String, String>,
}

impl Surroundings {
    /// With this process's environment, which a hook shares with the agent's shell.
    pub fn new(folders: Folders) -> Self {
        let text = |text: std::ffi::OsString| super::value::from_path(text.as_ref());
        Self {
            folders,
            variables: std::env::vars_os().map(|(name, value)| (text(name), text(value))).collect(),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Zone {
    Project,
    Temp,
    Home,
    Device,
    System,
    Other,
}

pub struct Places {
    pub surroundings: Surroundings,
    pub project: PathBuf,
    roots: OnceCell<Vec<(PathBuf, Zone)>>,
}

pub fn resolved(path: &Path) -> PathBuf {
    super::shell::View::default().resolve(path, true)
}

/// The project that an agent in `cwd` works on.
pub fn project_of(cwd: &Path) -> PathBuf {
    let cwd = resolved(cwd);
    git_root(&cwd).unwrap_or(&cwd).into()
}

impl Places {
    pub fn new(surroundings: Surroundings, project: PathBuf) -> Self {
        Self { surroundings, project, roots: OnceCell::new() }
    }

    pub fn variable(&self, name: &str) -> Option<String> {
        self.surroundings.variables.get(name).cloned()
    }

    /// Later roots win ties, so an agent started in `/tmp` or at home does not make that a project.
    fn roots(&self) -> &[(PathBuf, Zone)] {
        self.roots.get_or_init(|| {
            let named = |name| {
                self.variable(name)
                    .map(PathBuf::from)
                    .filter(|path| path.is_absolute() && path.parent().is_some())
            };
            let mut roots: Vec<_> =
                git::worktrees(&self.project).into_iter().map(|root| (root, Zone::Project)).collect();
            roots.retain(|(root, _)| root.parent().is_some());
            roots.extend(
                named("TMPDIR")
                    .map(|temp| (resolved(&temp), Zone::Temp))
                    .filter(|(temp, _)| *temp != self.project),
            );
            roots.extend(named("HOME").map(|home| (resolved(&home), Zone::Home)));
            roots.extend(TEMP_FOLDERS.map(|temp| (temp.into(), Zone::Temp)));
            roots
        })
    }

    pub fn roots_of(&self, zone: Zone) -> impl Iterator<Item = &Path> {
        self.roots().iter().filter(move |root| root.1 == zone).map(|root| root.0.as_path())
    }

    pub fn home(&self) -> Option<&Path> {
        self.roots_of(Zone::Home).next()
    }

    /// The zone of the innermost root around a resolved path.
    pub fn zone(&self, path: &Path) -> Zone {
        let around = self.roots().iter().filter(|(root, _)| path.starts_with(root));
        if let Some((_, zone)) = around.max_by_key(|(root, _)| root.as_os_str().len()) {
            return *zone;
        }
        match path.iter().nth(1) {
            Some(top) if top == "dev" => Zone::Device,
            Some(top) if !names::entries(names::SYSTEM_FOLDERS).any(|name| top == name) => Zone::Other,
            _ => Zone::System,
        }
    }

    /// Whether `path` is in one of the listed folders of the home folder.
    pub fn is_at_home_in(&self, list: &'static str, path: &Path) -> bool {
        let inside = self.home().and_then(|home| path.strip_prefix(home).ok());
        inside.is_some_and(|inside| names::entries(list).any(|folder| inside.starts_with(folder)))
    }
}

/// A device that keeps nothing.
pub fn is_sink(path: &Path) -> bool {
    let sinks = "/dev/null /dev/zero /dev/full /dev/std* /dev/tty* /dev/pts/* /dev/fd/* /dev/tcp/* /dev/udp/* \
                 /dev/*random /proc/*/fd/*";
    path.to_str().is_some_and(|path| super::wildcard::any(sinks, path))
}

/// The root, a top-level folder, or something that the machine needs to start.
pub fn is_system_core(path: &Path) -> bool {
    let needed = [
        "/etc",
        "/boot",
        "/bin",
        "/sbin",
        "/lib",
        "/usr/bin",
        "/usr/sbin",
        "/usr/lib",
        "/var/lib",
        "/proc",
        "/sys",
        "/private/etc",
        "/System",
    ];
    let is_top = |name| name == "home" || names::entries(names::SYSTEM_FOLDERS).any(|folder| name == folder);
    path.parent().is_none()
        || path.iter().count() == 2 && path.file_name().is_some_and(is_top)
        || needed.iter().any(|folder| path.starts_with(folder))
}
