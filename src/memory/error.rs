use std::path::PathBuf;

use super::entry::{KEY_BYTES, TEXT_BYTES};
use super::root::NAME_BYTES;
use crate::{Code, Fault};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("AWM_ROOT is `{0}`, which is not an absolute path without `..`")]
    RootNotAbsolute(PathBuf),
    #[error("AWM_ROOT leads through the symbolic link {0}")]
    RootLinked(PathBuf),
    #[error("{0} has a second name (a hard link), so a write would also land elsewhere")]
    HardLinked(PathBuf),
    #[error("{0} holds files that are not a session's, and `cleanup` would delete them with it")]
    ForeignFolder(PathBuf),
    #[error(
        "a session name is 1 to {NAME_BYTES} of A-Z, a-z, 0-9, `.`, `_` and `-`, with a letter or digit first"
    )]
    SessionName,
    #[error("a key is 1 to {KEY_BYTES} bytes long, and has no control characters")]
    Key,
    #[error("the entry is larger than the limit of {} KiB", TEXT_BYTES >> 10)]
    TooLarge,
    #[error("the entry is not UTF-8 text")]
    NotText,
    #[error("the note is empty")]
    Empty,
    #[error("progress is two whole numbers, such as `3/10`, and the first is not above the second")]
    Progress,
    #[error("there is no word to look for")]
    NoWords,
    #[error("an index needs at least {needed} tokens for its frame")]
    Budget { needed: usize },
    #[error("there is no session `{0}`")]
    NoSession(String),
    #[error("session `{0}` is closed")]
    Closed(String),
    #[error("session `{session}` has no entry `{key}`")]
    NoEntry { session: String, key: String },
}

impl Fault for Error {
    fn code(&self) -> Code {
        match self {
            Self::RootNotAbsolute(_) | Self::RootLinked(_) | Self::HardLinked(_) => Code::UnsafePath,
            Self::ForeignFolder(_) => Code::UnsafePath,
            Self::SessionName | Self::Key | Self::Empty | Self::Progress => Code::Usage,
            Self::NoWords | Self::Budget { .. } => Code::Usage,
            Self::TooLarge => Code::EntryTooLarge,
            Self::NotText => Code::EntryNotText,
            Self::NoSession(_) => Code::SessionNotFound,
            Self::Closed(_) => Code::SessionClosed,
            Self::NoEntry { .. } => Code::EntryNotFound,
        }
    }

    fn suggestion(&self) -> String {
        match self {
            Self::RootNotAbsolute(_) | Self::RootLinked(_) => {
                "Set AWM_ROOT to the folder's real path, as `pwd -P` prints it there.".into()
            }
            Self::HardLinked(_) => "Replace the file with a copy of itself.".into(),
            Self::ForeignFolder(_) => "Name another session, or give AWM_ROOT a folder of its own.".into(),
            Self::TooLarge | Self::NotText => "Keep it in a file, and store that file's path.".into(),
            Self::Budget { .. } => "Give `--tokens` a higher number.".into(),
            Self::NoSession(_) => "`mainframe awm list` shows the sessions.".into(),
            Self::Closed(id) => format!("Reopen it with `mainframe awm init {id}`."),
            Self::NoEntry { session, .. } => {
                format!("`mainframe awm context --session {session}` shows its keys.")
            }
            Self::SessionName | Self::Key | Self::Empty | Self::Progress | Self::NoWords => {
                "Add `--help` to see an example.".into()
            }
        }
    }
}
