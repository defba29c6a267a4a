//! The `mainframe` on the user's PATH: the only thing that a release puts outside the data root.
//!
//! Inside one home, the link and the record of its folder are relative, so the home can move.

use std::path::{Component, Path, PathBuf};

use super::{Error, RECORDS, pointer};
use crate::disk::{self, Dir, Identity, Kind, Optional};
use crate::store::Store;
use crate::{Result, folders};

const NAME: &str = "mainframe";
const DRAFT: &str = ".mainframe.new";
const DEFAULT_FOLDER: &str = ".local/bin";

pub struct Link {
    /// Resolved, as far as it exists.
    folder: PathBuf,
    root: PathBuf,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Standing {
    Absent,
    /// It leads to the pointer.
    Ours,
    Foreign,
}

impl Link {
    /// In the folder that the user named, or else the default one.
    pub(super) fn chosen(data: &Path, folder: Option<&Path>) -> Result<Self> {
        let default = || folders::home().map(|home| home.join(DEFAULT_FOLDER)).ok_or(Error::NoHome);
        let folder = folder.map_or_else(default, |folder| Ok(folder.into()))?;
        Ok(Self { folder: resolve(&folder)?, root: resolve(data)? })
    }

    pub fn recorded(store: &Store, bin_dir: &Path) -> Result<Self> {
        Ok(Self { folder: resolve(&store.root().path().join(bin_dir))?, root: store.root().path().into() })
    }

    /// What [`Link::recorded`] takes.
    pub(super) fn bin_dir(&self) -> PathBuf {
        self.spell(&self.folder, &self.root)
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    pub fn path(&self) -> PathBuf {
        self.folder.join(NAME)
    }

    pub fn is_on_path(&self) -> bool {
        let path = std::env::var_os("PATH").unwrap_or_default();
        std::env::split_paths(&path)
            .any(|folder| folder.canonicalize().is_ok_and(|folder| folder == self.folder))
    }

    pub fn standing(&self) -> Result<Standing> {
        self.open()?.map_or(Ok(Standing::Absent), |folder| self.standing_of(&folder, NAME))
    }

    pub(super) fn refuse_foreign(&self) -> Result<Standing> {
        match self.standing()? {
            Standing::Foreign => Err(Error::ForeignFile { path: self.path() }.into()),
            standing => Ok(standing),
        }
    }

    pub(super) fn identity(&self) -> Result<Option<Identity>> {
        Ok(self.open()?.map(|folder| folder.identity(NAME).optional()).transpose()?.flatten())
    }

    /// Makes the link durably. `note` gets its identity before it has its name, so that there is no
    /// moment at which a replacement could pass for it.
    pub(super) fn create(&self, mut note: impl FnMut(Identity) -> Result<()>) -> Result<()> {
        let folder = Dir::create_path(&self.folder)?;
        self.remove_if_ours(&folder, DRAFT)?;
        folder.create_link(DRAFT, &self.spell(&self.pointer(), &self.folder))?;
        folder.sync_upwards()?;
        let drafted = folder.identity(DRAFT)?;
        note(drafted)?;
        folder.rename_new(DRAFT, &folder, NAME)?;
        folder.sync()?;
        // Without birth times, the rename has changed it.
        let named = folder.identity(NAME)?;
        if named == drafted { Ok(()) } else { note(named) }
    }

    /// Deletes a draft that a killed run left, and makes the link's state durable.
    pub(super) fn settle(&self) -> Result<()> {
        let Some(folder) = self.open()? else { return Ok(()) };
        self.remove_if_ours(&folder, DRAFT)?;
        Ok(folder.settle()?)
    }

    /// Leaves anything that does not lead to the pointer.
    pub(super) fn remove(&self) -> Result<()> {
        self.open()?.map(|folder| self.remove_if_ours(&folder, NAME)).transpose()?;
        self.settle()
    }

    fn remove_if_ours(&self, folder: &Dir, name: &str) -> Result<()> {
        if self.standing_of(folder, name)? == Standing::Ours {
            folder.remove_file(name)?;
        }
        Ok(())
    }

    fn open(&self) -> Result<Option<Dir>> {
        Ok(Dir::open(&self.folder).optional()?)
    }

    fn pointer(&self) -> PathBuf {
        self.root.join(RECORDS).join(pointer::NAME)
    }

    fn standing_of(&self, folder: &Dir, name: &str) -> Result<Standing> {
        let Some(stat) = folder.stat(name).optional()? else { return Ok(Standing::Absent) };
        if stat.kind != Kind::Link {
            return Ok(Standing::Foreign);
        }
        let target = self.folder.join(folder.read_link(name)?);
        let leads_to = target.parent().zip(target.file_name());
        let leads_to = leads_to.and_then(|(parent, name)| Some(resolve(parent).ok()?.join(name)));
        Ok(if leads_to == Some(self.pointer()) { Standing::Ours } else { Standing::Foreign })
    }

    /// `path`, as it is written down in `base`.
    fn spell(&self, path: &Path, base: &Path) -> PathBuf {
        let home = folders::home().and_then(|home| home.canonicalize().ok());
        if !home.is_some_and(|home| self.folder.starts_with(&home) && self.root.starts_with(&home)) {
            return path.into();
        }
        let shared = path.components().zip(base.components()).take_while(|(a, b)| a == b).count();
        let up = base.components().skip(shared).map(|_| Component::ParentDir);
        up.chain(path.components().skip(shared)).collect()
    }
}

/// As `canonicalize`, for a path whose end may not exist yet.
fn resolve(path: &Path) -> Result<PathBuf> {
    let failed = |cause| disk::Error::io("open", path, cause);
    let mut resolved = PathBuf::new();
    for part in std::path::absolute(path).map_err(failed)?.components() {
        if part == Component::ParentDir {
            resolved.pop();
        } else {
            resolved.push(part);
            resolved = resolved.canonicalize().map_err(failed).optional()?.unwrap_or(resolved);
        }
    }
    Ok(resolved)
}
