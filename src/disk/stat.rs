//! What is known about one file, the same on every platform.

use rustix::fs::FileType;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    File,
    Folder,
    Link,
    Special,
}

#[derive(Clone, Copy, Debug)]
pub struct Stat {
    pub kind: Kind,
    /// Permission bits, with setuid, setgid and sticky.
    pub mode: u32,
    pub size: u64,
    pub links: u64,
    pub owner: u32,
    pub device: u64,
    pub inode: u64,
    /// Seconds and nanoseconds since 1970.
    pub changed: (i64, u32),
    pub modified: (i64, u32),
}

/// Names one file across reboots: device numbers change then, and inode numbers are reused at once.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Identity {
    pub inode: u64,
    /// The birth time, or the change time where the file system keeps none.
    pub time: (i64, u32),
}

impl Stat {
    /// Only meaningful while one of the two is held open.
    pub fn same_file(&self, other: &Self) -> bool {
        (self.device, self.inode) == (other.device, other.inode)
    }
}

impl From<rustix::fs::Stat> for Stat {
    #[allow(clippy::unnecessary_cast, reason = "the field types differ by platform")]
    fn from(raw: rustix::fs::Stat) -> Self {
        Self {
            kind: match FileType::from_raw_mode(raw.st_mode) {
                FileType::RegularFile => Kind::File,
                FileType::Directory => Kind::Folder,
                FileType::Symlink => Kind::Link,
                _ => Kind::Special,
            },
            mode: raw.st_mode as u32 & 0o7777,
            size: raw.st_size as u64,
            links: raw.st_nlink as u64,
            owner: raw.st_uid,
            device: raw.st_dev as u64,
            inode: raw.st_ino as u64,
            changed: (raw.st_ctime as i64, raw.st_ctime_nsec as u32),
            modified: (raw.st_mtime as i64, raw.st_mtime_nsec as u32),
        }
    }
}

pub(super) fn mode_bits(mode: u32) -> rustix::fs::Mode {
    rustix::fs::Mode::from_bits_truncate(mode as rustix::fs::RawMode)
}
