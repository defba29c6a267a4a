//! Opens the folders that everything else hangs from. Links are followed here and nowhere below.

use std::io::ErrorKind;
use std::path::Path;

use rustix::fs;
use rustix::io::Errno;

use super::stat::mode_bits;
use super::{Dir, Error, Optional, PRIVATE_DIR, Result};

impl Dir {
    /// Opens a folder that must be this user's alone.
    pub fn open_root(path: &Path) -> Result<Self> {
        let resolved = path.canonicalize().map_err(|cause| Error::io("open", path, cause))?;
        let root = Self::open(&resolved)?;
        root.require_private()?;
        Ok(root)
    }

    /// As [`Dir::open_root`], but makes what is missing. See [`Dir::sync_upwards`].
    pub fn create_root(path: &Path) -> Result<Self> {
        if let Some(existing) = Self::open_root(path).optional()? {
            return Ok(existing);
        }
        create_all(path, Some(PRIVATE_DIR))?;
        Self::open_root(path)
    }

    /// Opens a folder that the user named, making what is missing as `mkdir -p` would, durably.
    pub fn create_path(path: &Path) -> Result<Self> {
        create_all(path, None)?;
        let folder = Self::open(path)?;
        if !folder.mount_has(fs::StatVfsMountFlags::RDONLY)? {
            folder.sync_upwards()?;
        }
        Ok(folder)
    }

    pub fn require_private(&self) -> Result<()> {
        let (stat, user) = (self.stat_self()?, rustix::process::geteuid().as_raw());
        if stat.owner != user {
            return Err(Error::ForeignOwner { path: self.path().into(), owner: stat.owner, user });
        }
        if stat.mode & 0o022 != 0 {
            return Err(Error::WritableByOthers { path: self.path().into(), mode: stat.mode });
        }
        Ok(())
    }

    /// Syncs this folder and each one above it that this user could have added to. An earlier run
    /// may have made them and died before its own sync, so what exists cannot be taken as durable.
    pub fn sync_upwards(&self) -> Result<()> {
        self.sync()?;
        let mut below = self.stat_self()?;
        let resolved = self.path().canonicalize().map_err(|cause| Error::io("open", self.path(), cause))?;
        for path in resolved.ancestors().skip(1) {
            if below.owner != rustix::process::geteuid().as_raw()
                || fs::access(path, fs::Access::WRITE_OK | fs::Access::READ_OK).is_err()
            {
                break;
            }
            let parent = Self::open(path)?;
            let stat = parent.stat_self()?;
            if stat.device != below.device {
                break;
            }
            parent.sync()?;
            below = stat;
        }
        Ok(())
    }
}

/// Without a `mode`, the umask decides.
pub(super) fn create_all(path: &Path, mode: Option<u32>) -> Result<()> {
    let is_missing = |path: &&Path| {
        !path.as_os_str().is_empty() && path.metadata().is_err_and(|e| e.kind() == ErrorKind::NotFound)
    };
    let missing: Vec<&Path> = path.ancestors().take_while(is_missing).collect();
    for folder in missing.into_iter().rev() {
        let made = fs::mkdir(folder, mode_bits(mode.unwrap_or(0o777)))
            .and_then(|()| mode.map_or(Ok(()), |mode| fs::chmod(folder, mode_bits(mode))));
        match made {
            Ok(()) | Err(Errno::EXIST) => {}
            Err(cause) => return Err(Error::io("create", folder, cause)),
        }
    }
    Ok(())
}
