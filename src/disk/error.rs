use std::io::{self, ErrorKind};
use std::path::PathBuf;

use crate::interrupt::Interrupted;
use crate::text::shell_word;
use crate::{Code, Fault};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot {action} {path}: {cause}")]
    Io { action: &'static str, path: PathBuf, cause: io::Error },
    #[error("{path} belongs to user {owner}, not to this user ({user})")]
    ForeignOwner { path: PathBuf, owner: u32, user: u32 },
    #[error("{path} can be written by other users (mode {mode:o})")]
    WritableByOthers { path: PathBuf, mode: u32 },
    #[error("{path} is a mount point inside mainframe's folders")]
    NestedMount { path: PathBuf },
    #[error("{path} is a link or a file where a folder belongs")]
    NotAFolder { path: PathBuf },
    #[error("{path} is not a regular file")]
    NotAFile { path: PathBuf },
    #[error("{path} is larger than the limit of {limit} bytes")]
    TooLarge { path: PathBuf, limit: u64 },
    #[error(transparent)]
    Interrupted(#[from] Interrupted),
}

impl Error {
    pub fn io(action: &'static str, path: impl Into<PathBuf>, cause: impl Into<io::Error>) -> Self {
        Self::Io { action, path: path.into(), cause: cause.into() }
    }

    pub fn is(&self, kind: ErrorKind) -> bool {
        matches!(self, Self::Io { cause, .. } if cause.kind() == kind)
    }
}

impl Fault for Error {
    fn code(&self) -> Code {
        match self {
            Self::Io { cause, action, .. } => match cause.kind() {
                ErrorKind::StorageFull | ErrorKind::QuotaExceeded => Code::DiskFull,
                ErrorKind::ReadOnlyFilesystem => Code::DiskReadOnly,
                ErrorKind::PermissionDenied if *action != "open" => Code::DiskReadOnly,
                _ if matches!(cause.raw_os_error(), Some(libc::EMFILE | libc::ENFILE)) => Code::Resources,
                _ => Code::Disk,
            },
            Self::Interrupted(_) => Code::Interrupted,
            Self::TooLarge { .. } => Code::Disk,
            _ => Code::UnsafePath,
        }
    }

    fn suggestion(&self) -> String {
        let word = |path: &PathBuf| shell_word(&path.to_string_lossy()).into_owned();
        match self {
            Self::Io { .. } => match self.code() {
                Code::DiskFull => "Free some space, perhaps with `mainframe host prune`, and try again.",
                Code::DiskReadOnly => "Run this as a user who can write there, on a writable file system.",
                Code::Resources => "Raise the limit on open files (`ulimit -n 1024`), then try again.",
                _ => "Check that path and its disk, then run the command again.",
            }
            .into(),
            Self::ForeignOwner { .. } => {
                "Run mainframe as that user, or point HOME at a folder of your own.".into()
            }
            Self::WritableByOthers { path, .. } => format!("Run `chmod 700 {}`.", word(path)),
            Self::NestedMount { path } => format!("Run `umount {}`.", word(path)),
            Self::NotAFolder { .. } | Self::NotAFile { .. } | Self::TooLarge { .. } => {
                "Move it away, then run the command again.".into()
            }
            Self::Interrupted(interrupted) => interrupted.suggestion(),
        }
    }
}

/// Turns "no such file" into `None`.
pub trait Optional<T> {
    fn optional(self) -> Result<Option<T>, Error>;
}

impl<T> Optional<T> for Result<T, Error> {
    fn optional(self) -> Result<Option<T>, Error> {
        match self {
            Err(error) if error.is(ErrorKind::NotFound) => Ok(None),
            other => other.map(Some),
        }
    }
}
