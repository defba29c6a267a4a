//! A handle on one folder. Every `name` is a single component.

use std::ffi::{OsStr, OsString};
use std::os::fd::OwnedFd;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};

use rustix::fs::{self, AtFlags, Mode, OFlags};
use rustix::io::Errno;

use super::stat::mode_bits;
use super::{Error, Identity, Kind, Optional, PRIVATE_DIR, Result, Stat, os};

const OPEN: OFlags = OFlags::RDONLY.union(OFlags::DIRECTORY).union(OFlags::CLOEXEC);

#[derive(Debug)]
pub struct Dir {
    pub(super) fd: OwnedFd,
    path: PathBuf,
    device: u64,
}

impl Dir {
    /// Opens a folder that the user named, following links.
    pub fn open(path: &Path) -> Result<Self> {
        let fd = fs::open(path, OPEN, Mode::empty()).map_err(|cause| Error::io("open", path, cause))?;
        Self::from_fd(fd, path.into())
    }

    fn from_fd(fd: OwnedFd, path: PathBuf) -> Result<Self> {
        let stat = Stat::from(fs::fstat(&fd).map_err(|cause| Error::io("inspect", &path, cause))?);
        Ok(Self { fd, path, device: stat.device })
    }

    /// A second handle on the same folder.
    pub fn duplicate(&self) -> Result<Self> {
        let fd = self.fd.try_clone().map_err(|cause| Error::io("open", &self.path, cause))?;
        Ok(Self { fd, path: self.path.clone(), device: self.device })
    }

    /// Where the folder was when it was opened. For messages and for other programs.
    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn join(&self, name: impl AsRef<OsStr>) -> PathBuf {
        self.path.join(name.as_ref())
    }

    pub(super) fn failed(&self, action: &'static str, name: &OsStr, cause: Errno) -> Error {
        Error::io(action, self.join(name), cause)
    }

    pub fn open_dir(&self, name: impl AsRef<OsStr>) -> Result<Self> {
        let (name, path) = (name.as_ref(), self.join(&name));
        let child = match fs::openat(&self.fd, name, OPEN | OFlags::NOFOLLOW, Mode::empty()) {
            Ok(fd) => Self::from_fd(fd, path)?,
            Err(Errno::LOOP | Errno::NOTDIR) => return Err(Error::NotAFolder { path }),
            Err(cause) => return Err(Error::io("open", path, cause)),
        };
        if child.device != self.device || os::is_mount_root(&child.fd) {
            return Err(Error::NestedMount { path: child.path });
        }
        Ok(child)
    }

    /// Makes a new 0700 folder, whatever the umask. Does not sync.
    pub fn create_dir(&self, name: impl AsRef<OsStr>) -> Result<Self> {
        let name = name.as_ref();
        fs::mkdirat(&self.fd, name, mode_bits(PRIVATE_DIR)).map_err(|e| self.failed("create", name, e))?;
        if self.stat(name)?.mode != PRIVATE_DIR {
            self.set_child_mode(name, PRIVATE_DIR)?;
        }
        self.open_dir(name)
    }

    /// Opens the file at a relative path whose names are joined by `/`.
    pub fn open_below(&self, path: &str) -> Result<super::File> {
        match path.split_once('/') {
            Some((folder, rest)) => self.open_dir(folder)?.open_below(rest),
            None => self.open_file(path),
        }
    }

    /// Opens the folder, and makes it first if it is missing. Does not sync.
    pub fn ensure_dir(&self, name: impl AsRef<OsStr>) -> Result<Self> {
        if let Some(existing) = self.open_dir(&name).optional()? {
            return Ok(existing);
        }
        match self.create_dir(&name) {
            Err(error) if error.is(std::io::ErrorKind::AlreadyExists) => self.open_dir(name),
            created => created,
        }
    }

    /// For a child that may not open before this. The caller has seen that it is no link.
    pub fn set_child_mode(&self, name: impl AsRef<OsStr>, mode: u32) -> Result<()> {
        let name = name.as_ref();
        fs::chmodat(&self.fd, name, mode_bits(mode), AtFlags::empty())
            .map_err(|cause| self.failed("set the mode of", name, cause))
    }

    pub fn set_mode(&self, mode: u32) -> Result<()> {
        fs::fchmod(&self.fd, mode_bits(mode)).map_err(|cause| Error::io("set the mode of", &self.path, cause))
    }

    pub fn sync(&self) -> Result<()> {
        os::sync(&self.fd).map_err(|cause| Error::io("sync", &self.path, cause))
    }

    /// Syncs, unless the mount is read-only: nothing is pending there, and some have no sync.
    pub fn settle(&self) -> Result<()> {
        if self.mount_has(fs::StatVfsMountFlags::RDONLY)? { Ok(()) } else { self.sync() }
    }

    pub fn mount_has(&self, flag: fs::StatVfsMountFlags) -> Result<bool> {
        let mount = fs::fstatvfs(&self.fd).map_err(|cause| Error::io("inspect", &self.path, cause))?;
        Ok(mount.f_flag.contains(flag))
    }

    /// Whether the mount forbids running the programs on it.
    pub fn is_noexec(&self) -> Result<bool> {
        os::is_noexec(&self.fd).map_err(|cause| Error::io("inspect", &self.path, cause))
    }

    /// What this user may still write on the folder's file system.
    pub fn free_bytes(&self) -> Result<u64> {
        let mount = fs::fstatvfs(&self.fd).map_err(|cause| Error::io("inspect", &self.path, cause))?;
        Ok(mount.f_bavail.saturating_mul(mount.f_frsize))
    }

    pub fn stat(&self, name: impl AsRef<OsStr>) -> Result<Stat> {
        let name = name.as_ref();
        let raw = fs::statat(&self.fd, name, AtFlags::SYMLINK_NOFOLLOW);
        Ok(raw.map_err(|cause| self.failed("inspect", name, cause))?.into())
    }

    pub fn stat_self(&self) -> Result<Stat> {
        Ok(fs::fstat(&self.fd).map_err(|cause| Error::io("inspect", &self.path, cause))?.into())
    }

    pub fn contains(&self, name: impl AsRef<OsStr>) -> Result<bool> {
        Ok(self.stat(name).optional()?.is_some())
    }

    /// Whether `name` still leads to the folder that `child` has open.
    pub fn leads_to(&self, name: impl AsRef<OsStr>, child: &Self) -> Result<bool> {
        let held = child.stat_self()?;
        Ok(self.stat(name).optional()?.is_some_and(|named| named.same_file(&held)))
    }

    pub fn identity(&self, name: impl AsRef<OsStr>) -> Result<Identity> {
        let stat = self.stat(&name)?;
        let time = os::birth_time(&self.fd, name.as_ref()).unwrap_or(stat.changed);
        Ok(Identity { inode: stat.inode, time })
    }

    /// The names in the folder, sorted.
    pub fn list(&self) -> Result<Vec<OsString>> {
        let failed = |cause| Error::io("list", &self.path, cause);
        let mut names = Vec::new();
        for entry in fs::Dir::read_from(&self.fd).map_err(failed)? {
            let entry = entry.map_err(failed)?;
            let name = entry.file_name().to_bytes();
            if name != b"." && name != b".." {
                names.push(OsStr::from_bytes(name).to_owned());
            }
        }
        names.sort_unstable();
        Ok(names)
    }

    /// The bytes in the files at or below `name`.
    pub fn tree_size(&self, name: impl AsRef<OsStr>) -> Result<u64> {
        let stat = self.stat(&name)?;
        if stat.kind != Kind::Folder {
            return Ok(stat.size);
        }
        let folder = self.open_dir(name)?;
        folder.list()?.iter().map(|child| folder.tree_size(child)).sum()
    }

    /// Does not sync.
    pub fn create_link(&self, name: impl AsRef<OsStr>, target: &Path) -> Result<()> {
        let name = name.as_ref();
        fs::symlinkat(target, &self.fd, name).map_err(|cause| self.failed("create", name, cause))
    }

    pub fn read_link(&self, name: impl AsRef<OsStr>) -> Result<PathBuf> {
        let name = name.as_ref();
        let target = fs::readlinkat(&self.fd, name, Vec::new()).map_err(|e| self.failed("read", name, e))?;
        Ok(OsString::from_vec(target.into_bytes()).into())
    }
}
