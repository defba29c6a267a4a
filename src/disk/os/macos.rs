use std::ffi::OsStr;
use std::io;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};

use rustix::fs::{self, AtFlags};
use rustix::io::Errno;

/// Plain `fsync` stops at the drive's cache here. Network volumes offer nothing stronger.
pub fn sync(fd: impl AsFd) -> rustix::io::Result<()> {
    match fs::fcntl_fullfsync(&fd) {
        Err(Errno::NOTSUP | Errno::INVAL | Errno::NOTTY) => fs::fsync(fd),
        outcome => outcome,
    }
}

/// There is no `O_TMPFILE`; the caller creates a file and unlinks it.
pub fn nameless_file(_dir: impl AsFd) -> rustix::io::Result<OwnedFd> {
    Err(Errno::OPNOTSUPP)
}

/// Every mount has a device number of its own, which the caller compares.
pub fn is_mount_root(_dir: impl AsFd) -> bool {
    false
}

pub fn birth_time(dir: impl AsFd, name: &OsStr) -> Option<(i64, u32)> {
    let stat = fs::statat(dir, name, AtFlags::SYMLINK_NOFOLLOW).ok()?;
    Some((stat.st_birthtime, stat.st_birthtime_nsec as u32))
}

/// The kernel has no such hint; the sync that follows does the work.
pub fn start_writeback(_file: BorrowedFd<'_>, _offset: u64, _length: u64) -> io::Result<()> {
    Ok(())
}

/// A full disk shows at the write that meets it.
pub fn reserve(_file: impl AsFd, _size: u64) -> rustix::io::Result<()> {
    Ok(())
}

pub fn is_noexec(dir: impl AsFd) -> rustix::io::Result<bool> {
    Ok(rustix::fs::fstatfs(dir)?.f_flags & libc::MNT_NOEXEC as u32 != 0)
}
