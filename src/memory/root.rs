//! The folder that holds the sessions, and their names.

use std::ffi::OsStr;
use std::fmt;
use std::path::{Component, Path, PathBuf};

use super::Error;
use crate::Result;
use crate::digest::Framed;
use crate::disk::{Dir, Optional};
use crate::folders::Folders;
use crate::gate;

pub const NAME_BYTES: usize = 64;
/// Below the state folder.
pub const MEMORY_FOLDER: &str = "memory";

/// Safe as a file name and as a shell word.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SessionId {
    name: String,
    /// Set when this is a project's own memory.
    pub(super) project: Option<PathBuf>,
}

impl SessionId {
    pub fn named(name: &str) -> Result<Self, Error> {
        let is_valid = name.len() <= NAME_BYTES
            && name.starts_with(|c: char| c.is_ascii_alphanumeric())
            && name.chars().all(|c| c.is_ascii_alphanumeric() || "._-".contains(c));
        is_valid.then(|| Self { name: name.into(), project: None }).ok_or(Error::SessionName)
    }

    /// The worktrees of one repository share a memory.
    pub fn of_project(cwd: &Path) -> Self {
        let here = gate::project_of(cwd);
        let main = gate::worktrees(&here).into_iter().find(|root| root.join(".git").is_dir());
        let bare = || {
            let own = gate::git_folder(&here).canonicalize().ok()?;
            gate::shared_git_folder(&own).map(PathBuf::from)
        };
        let project = main.or_else(bare).unwrap_or(here);
        let label = project.file_name().unwrap_or_default().to_string_lossy().to_ascii_lowercase();
        let words = label.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
        let label: String = words.flat_map(|word| word.chars().chain(['-'])).take(32).collect();
        let digest = Framed::new("project memory").field(project.as_os_str().as_encoded_bytes()).hex();
        Self { name: format!("{label}{}", &digest[..12]), project: Some(project) }
    }

    pub fn is_project(&self) -> bool {
        self.project.is_some()
    }

    /// `+` marks each capital, so that names stay apart where the file system ignores case.
    pub(super) fn folder(&self) -> String {
        let marked = |c: char| c.is_ascii_uppercase().then_some('+').into_iter().chain([c]);
        self.name.chars().flat_map(marked).collect()
    }

    pub(super) fn of_folder(folder: &OsStr) -> Option<Self> {
        Self::named(&folder.to_str()?.replace('+', "")).ok().filter(|id| *folder == *id.folder())
    }
}

impl fmt::Display for SessionId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.name)
    }
}

pub struct Root {
    pub(super) dir: Dir,
}

/// `AWM_ROOT`, once it is known to lead through no link.
fn named_root() -> Result<Option<PathBuf>, Error> {
    let Some(path) = std::env::var_os("AWM_ROOT").filter(|path| !path.is_empty()).map(PathBuf::from) else {
        return Ok(None);
    };
    if !path.is_absolute() || path.components().any(|part| part == Component::ParentDir) {
        return Err(Error::RootNotAbsolute(path));
    }
    // A final slash would make the system follow a link in the last place.
    let path: PathBuf = path.components().collect();
    match path.ancestors().find(|folder| folder.is_symlink()) {
        Some(link) => Err(Error::RootLinked(link.into())),
        None => Ok(Some(path)),
    }
}

impl Root {
    pub fn create(folders: &Folders) -> Result<Self> {
        let dir = match named_root()? {
            Some(path) => Dir::create_root(&path)?,
            None => Dir::create_root(&folders.state)?.ensure_dir(MEMORY_FOLDER)?,
        };
        Ok(Self { dir })
    }

    /// `None` until something has been written.
    pub fn existing(folders: &Folders) -> Result<Option<Self>> {
        let dir = match named_root()? {
            Some(path) => Dir::open_root(&path),
            None => Dir::open_root(&folders.state).and_then(|state| state.open_dir(MEMORY_FOLDER)),
        };
        Ok(dir.optional()?.map(|dir| Self { dir }))
    }

    pub fn path(&self) -> &Path {
        self.dir.path()
    }
}
