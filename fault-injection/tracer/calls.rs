//! Every Linux system call that can change a file system, and what one use of it does.

use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Effect {
    /// Makes a name.
    Create,
    /// Changes a file's bytes.
    Write,
    /// Changes a mode, an owner, a time or an attribute.
    Metadata,
    Delete,
    Rename {
        to: PathBuf,
        exchange: bool,
    },
    Sync,
    /// Can fail like a change, but makes none: a writeback hint, or the creation of what exists.
    Nothing,
    /// Writes to standard output.
    Print,
}

/// Which arguments name the file.
#[derive(Clone, Copy)]
enum Place {
    Fd(usize),
    Path(usize),
    /// A folder's descriptor, then a path.
    At(usize),
}

#[derive(Clone, Copy)]
enum Kind {
    Create,
    /// With its flags in this argument.
    Open(usize),
    Write,
    Metadata,
    Delete,
    Rename(Place),
    Sync,
    Hint,
    /// It would change the disk where the supervisor cannot follow, so using it fails the test.
    Opaque,
}

pub struct Call {
    pub number: libc::c_long,
    pub name: &'static str,
    place: Place,
    kind: Kind,
}

macro_rules! calls {
    ($($kind:expr, $place:expr => $($number:ident)+;)+) => {
        &[$($(Call { number: libc::$number, name: stringify!($number).split_at(4).1, place: $place, kind: $kind },)+)+]
    };
}

pub const CALLS: &[Call] = {
    use {Kind::*, Place::*};
    calls! {
        Open(1), Path(0) => SYS_open;
        Open(2), At(0) => SYS_openat;
        Create, Path(0) => SYS_mkdir SYS_mknod SYS_creat;
        Create, At(0) => SYS_mkdirat SYS_mknodat;
        Create, Path(1) => SYS_symlink SYS_link;
        Create, At(1) => SYS_symlinkat;
        Create, At(2) => SYS_linkat;
        Write, Fd(0) => SYS_write SYS_writev SYS_pwrite64 SYS_pwritev SYS_pwritev2 SYS_sendfile;
        Write, Fd(0) => SYS_ftruncate SYS_fallocate;
        Write, Fd(2) => SYS_copy_file_range SYS_splice;
        Write, Path(0) => SYS_truncate;
        Metadata, Fd(0) => SYS_fchmod SYS_fchown SYS_fsetxattr SYS_fremovexattr;
        Metadata, Path(0) => SYS_chmod SYS_chown SYS_lchown SYS_utime SYS_utimes;
        Metadata, Path(0) => SYS_setxattr SYS_lsetxattr SYS_removexattr SYS_lremovexattr;
        Metadata, At(0) => SYS_fchmodat SYS_fchmodat2 SYS_fchownat SYS_utimensat SYS_futimesat;
        Delete, Path(0) => SYS_unlink SYS_rmdir;
        Delete, At(0) => SYS_unlinkat;
        Rename(Path(1)), Path(0) => SYS_rename;
        Rename(At(2)), At(0) => SYS_renameat SYS_renameat2;
        Sync, Fd(0) => SYS_fsync SYS_fdatasync;
        Hint, Fd(0) => SYS_sync_file_range;
        Opaque, Fd(0) => SYS_openat2 SYS_io_uring_setup SYS_io_setup SYS_sync SYS_syncfs SYS_msync;
    }
};

/// The bit that tells `O_TMPFILE` from `O_DIRECTORY`.
const NAMELESS: i32 = libc::O_TMPFILE & !libc::O_DIRECTORY;

impl Call {
    /// An argument and bits, one of which it must have for the call to be worth a stop.
    pub fn condition(&self) -> Option<(usize, u32)> {
        let Kind::Open(flags) = self.kind else { return None };
        Some((flags, (libc::O_CREAT | libc::O_TRUNC | NAMELESS) as u32))
    }

    /// The file that the stopped `thread` is about to act on, and how.
    pub fn decode(&self, thread: i32, arguments: &[u64; 6]) -> Option<(PathBuf, Effect)> {
        assert!(!matches!(self.kind, Kind::Opaque), "the supervisor cannot follow {}", self.name);
        let path = self.place.resolve(thread, arguments)?;
        let has = |argument: usize, bits: i32| arguments[argument] as i32 & bits != 0;
        let effect = match self.kind {
            Kind::Open(flags) if has(flags, NAMELESS) => Effect::Nothing,
            Kind::Open(_) if path.symlink_metadata().is_err() => Effect::Create,
            Kind::Open(flags) if has(flags, libc::O_TRUNC) => Effect::Write,
            Kind::Open(_) | Kind::Hint | Kind::Opaque => Effect::Nothing,
            Kind::Create => Effect::Create,
            Kind::Write => Effect::Write,
            Kind::Metadata => Effect::Metadata,
            Kind::Delete => Effect::Delete,
            Kind::Sync => Effect::Sync,
            Kind::Rename(to) => Effect::Rename {
                to: to.resolve(thread, arguments)?,
                exchange: self.number == libc::SYS_renameat2 && has(4, libc::RENAME_EXCHANGE as i32),
            },
        };
        Some((path, effect))
    }
}

impl Place {
    fn resolve(self, thread: i32, arguments: &[u64; 6]) -> Option<PathBuf> {
        let opened = |fd: i32| match fd {
            libc::AT_FDCWD => std::fs::read_link(format!("/proc/{thread}/cwd")).ok(),
            _ => std::fs::read_link(format!("/proc/{thread}/fd/{fd}")).ok(),
        };
        let (folder, name) = match self {
            Self::Fd(fd) => return opened(arguments[fd] as i32).map(without_inode_number),
            Self::Path(path) => (libc::AT_FDCWD, arguments[path]),
            Self::At(fd) => (arguments[fd] as i32, arguments[fd + 1]),
        };
        Some(opened(folder)?.join(read_text(thread, name)?).components().collect())
    }
}

/// The kernel shows a file that has no name as `#INODE (deleted)`.
fn without_inode_number(path: PathBuf) -> PathBuf {
    let is_nameless = path.as_os_str().as_encoded_bytes().ends_with(b" (deleted)");
    if is_nameless { path.with_file_name(NAMELESS_FILE) } else { path }
}

pub const NAMELESS_FILE: &str = "(nameless)";

fn read_text(thread: i32, address: u64) -> Option<String> {
    if address == 0 {
        return Some(String::new());
    }
    let mut bytes = [0; libc::PATH_MAX as usize];
    let memory = std::fs::File::open(Path::new("/proc").join(thread.to_string()).join("mem")).ok()?;
    let length = memory.read_at(&mut bytes, address).ok()?;
    Some(std::ffi::CStr::from_bytes_until_nul(&bytes[..length]).ok()?.to_string_lossy().into())
}
