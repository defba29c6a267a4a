//! Renames. None of them syncs: the caller syncs both folders.

use std::ffi::OsStr;

use rustix::fs::{self, RenameFlags};
use rustix::io::Errno;

use super::{Dir, Result};

impl Dir {
    /// Renames over whatever is at the new name.
    pub fn rename(&self, name: impl AsRef<OsStr>, to: &Self, new_name: impl AsRef<OsStr>) -> Result<()> {
        let name = name.as_ref();
        fs::renameat(&self.fd, name, &to.fd, new_name.as_ref()).map_err(|e| self.failed("move", name, e))
    }

    /// Fails with `AlreadyExists` rather than replace anything. NFS and some FUSE file systems cannot
    /// do that in one step, so the caller must hold a lock that covers the new name.
    pub fn rename_new(&self, name: impl AsRef<OsStr>, to: &Self, new_name: impl AsRef<OsStr>) -> Result<()> {
        let (name, new_name) = (name.as_ref(), new_name.as_ref());
        match fs::renameat_with(&self.fd, name, &to.fd, new_name, RenameFlags::NOREPLACE) {
            Ok(()) => Ok(()),
            Err(cause) if !unsupported(cause) => Err(self.failed("move", name, cause)),
            Err(_) if to.contains(new_name)? => Err(self.failed("move", name, Errno::EXIST)),
            Err(_) => self.rename(name, to, new_name),
        }
    }

    /// Swaps two names atomically. `false` where the file system cannot; then nothing moved.
    pub fn exchange(&self, name: impl AsRef<OsStr>, with: &Self, other: impl AsRef<OsStr>) -> Result<bool> {
        let name = name.as_ref();
        match fs::renameat_with(&self.fd, name, &with.fd, other.as_ref(), RenameFlags::EXCHANGE) {
            Ok(()) => Ok(true),
            Err(cause) if unsupported(cause) => Ok(false),
            Err(cause) => Err(self.failed("move", name, cause)),
        }
    }
}

fn unsupported(cause: Errno) -> bool {
    [Errno::INVAL, Errno::NOSYS, Errno::NOTSUP, Errno::OPNOTSUPP].contains(&cause)
}
