use std::ffi::OsStr;
use std::io;
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, OwnedFd};

use rustix::fs::{self, AtFlags, FallocateFlags, Mode, OFlags, StatxAttributes, StatxFlags};
use rustix::io::Errno;

pub fn sync(fd: impl AsFd) -> rustix::io::Result<()> {
    fs::fsync(fd)
}

/// `EXCL` also forbids giving the file a name later.
pub fn nameless_file(dir: impl AsFd) -> rustix::io::Result<OwnedFd> {
    fs::openat(
        dir,
        ".",
        OFlags::TMPFILE | OFlags::EXCL | OFlags::RDWR | OFlags::CLOEXEC,
        Mode::RUSR | Mode::WUSR,
    )
}

/// Finds a bind mount, which has its parent's device number.
pub fn is_mount_root(dir: impl AsFd) -> bool {
    fs::statx(dir, "", AtFlags::EMPTY_PATH, StatxFlags::empty())
        .is_ok_and(|stat| stat.stx_attributes.contains(StatxAttributes::MOUNT_ROOT))
}

pub fn birth_time(dir: impl AsFd, name: &OsStr) -> Option<(i64, u32)> {
    let stat = fs::statx(dir, name, AtFlags::SYMLINK_NOFOLLOW, StatxFlags::BTIME).ok()?;
    (stat.stx_mask & StatxFlags::BTIME.bits() != 0).then_some((stat.stx_btime.tv_sec, stat.stx_btime.tv_nsec))
}

#[allow(unsafe_code, reason = "rustix has no sync_file_range")]
pub fn start_writeback(file: BorrowedFd<'_>, offset: u64, length: u64) -> io::Result<()> {
    // SAFETY: the call takes no pointer, and the borrow keeps the descriptor open.
    let status = unsafe {
        libc::sync_file_range(file.as_raw_fd(), offset as _, length as _, libc::SYNC_FILE_RANGE_WRITE)
    };
    let error = io::Error::last_os_error();
    // A kernel or sandbox that lacks the call loses only time: the sync that follows does the work.
    let lacking = matches!(error.raw_os_error(), Some(libc::ENOSYS | libc::EINVAL | libc::EPERM));
    if status == 0 || lacking { Ok(()) } else { Err(error) }
}

/// The file keeps its size.
pub fn reserve(file: impl AsFd, size: u64) -> rustix::io::Result<()> {
    match fs::fallocate(file, FallocateFlags::KEEP_SIZE, 0, size) {
        Err(Errno::OPNOTSUPP | Errno::NOSYS | Errno::INVAL | Errno::PERM | Errno::INTR) => Ok(()),
        outcome => outcome,
    }
}

pub fn is_noexec(dir: impl AsFd) -> rustix::io::Result<bool> {
    Ok(fs::fstatvfs(dir)?.f_flag.contains(fs::StatVfsMountFlags::NOEXEC))
}
