//! Deletion. It needs no free space, follows no link and stops at a mount.

use std::ffi::OsStr;

use rustix::fs::{self, AtFlags};

use super::{Dir, Kind, Optional, PRIVATE_DIR, Result};

impl Dir {
    /// Deletes a file or a link. A missing one is no error. Does not sync.
    pub fn remove_file(&self, name: impl AsRef<OsStr>) -> Result<()> {
        self.unlink(name.as_ref(), AtFlags::empty())
    }

    /// Deletes a folder only if it is empty. A missing one is no error. Does not sync.
    pub fn remove_empty_dir(&self, name: impl AsRef<OsStr>) -> Result<()> {
        self.unlink(name.as_ref(), AtFlags::REMOVEDIR)
    }

    /// Deletes whatever is at `name`, read-only folders included. Does not sync.
    pub fn remove_tree(&self, name: impl AsRef<OsStr>) -> Result<()> {
        let name = name.as_ref();
        let Some(stat) = self.stat(name).optional()? else { return Ok(()) };
        if stat.kind != Kind::Folder {
            return self.remove_file(name);
        }
        // Another process may be deleting the same tree.
        self.empty(name, stat.mode).optional()?;
        self.remove_empty_dir(name)
    }

    fn empty(&self, name: &OsStr, mode: u32) -> Result<()> {
        if mode & PRIVATE_DIR != PRIVATE_DIR {
            self.set_child_mode(name, PRIVATE_DIR)?;
        }
        let folder = self.open_dir(name)?;
        folder.list()?.iter().try_for_each(|child| folder.remove_tree(child))
    }

    fn unlink(&self, name: &OsStr, flags: AtFlags) -> Result<()> {
        fs::unlinkat(&self.fd, name, flags).map_err(|e| self.failed("delete", name, e)).optional().map(drop)
    }
}
