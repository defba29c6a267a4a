use std::path::PathBuf;

use super::Integrity;
use crate::{Code, Fault};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{archive} is not the pinned archive: expected {expected}, got {actual}")]
    Mismatch { archive: String, expected: Integrity, actual: Integrity },
    #[error("{archive} changed after it was verified, while it was being read")]
    Changed { archive: String },
    #[error("{path} must be a regular file with a single link")]
    NotPlainFile { path: PathBuf },
    #[error("{archive} is refused: {flaw}")]
    Refused { archive: String, flaw: Flaw },
}

/// What is wrong inside an archive. A `member` is its name as the archive gives it.
#[derive(Debug, thiserror::Error)]
pub enum Flaw {
    #[error("{what} is over the limit of {limit}")]
    OverLimit { what: &'static str, limit: u64 },
    #[error("`{member}` puts {what} over the limit of {limit}")]
    MemberOverLimit { member: String, what: &'static str, limit: u64 },
    #[error("`{member}` is {kind}; only regular files and directories are accepted")]
    Kind { member: String, kind: &'static str },
    #[error("`{member}` is an absolute path")]
    Absolute { member: String },
    #[error("`{member}` has a `..` in its path")]
    Traversal { member: String },
    #[error("`{member}` has a control character in its name")]
    ControlCharacter { member: String },
    #[error("`{member}` is not a UTF-8 name")]
    NotUtf8 { member: String },
    #[error("`{member}` is not under the archive's one top directory")]
    OutsideTop { member: String },
    #[error("`{member}` differs from another name only in letter case")]
    CaseTwin { member: String },
    #[error("`{member}` is both a file and a directory")]
    FileAndFolder { member: String },
    #[error("`{member}` appears twice, and the duplicates differ")]
    Duplicate { member: String },
    #[error("the headers of `{member}` disagree about its name or size")]
    Ambiguous { member: String },
    #[error("a pax or long-name record is malformed or misplaced")]
    Record,
    #[error("`{member}` is truncated")]
    Truncated { member: String },
    #[error("there is data after the end of the {layer}")]
    Trailing { layer: &'static str },
    #[error("it is not well-formed: its gzip checksum is missing or wrong")]
    Trailer,
    #[error("it is not a well-formed gzip-compressed tar: {0}")]
    Malformed(#[from] std::io::Error),
}

impl Fault for Error {
    fn code(&self) -> Code {
        match self {
            Self::Mismatch { .. } | Self::Changed { .. } => Code::PackageIntegrity,
            Self::NotPlainFile { .. } | Self::Refused { .. } => Code::PackageArchive,
        }
    }

    fn suggestion(&self) -> String {
        match self {
            Self::Mismatch { .. } => {
                "Get the archive again. If it still differs, its source serves other bytes than were pinned."
            }
            Self::Changed { .. } => "Wait until nothing writes to that file, then run the command again.",
            Self::NotPlainFile { .. } => "Put a plain copy there (`cp`), not a link.",
            Self::Refused { .. } => "Choose another version, and tell the publisher about this one.",
        }
        .into()
    }
}

/// Why reading an archive ended early: its content, or something outside it.
pub(super) enum Stop {
    Flaw(Flaw),
    Failure(crate::Error),
}

impl From<Flaw> for Stop {
    fn from(flaw: Flaw) -> Self {
        Self::Flaw(flaw)
    }
}

impl From<crate::Error> for Stop {
    fn from(error: crate::Error) -> Self {
        Self::Failure(error)
    }
}

impl<F: Fault> From<F> for Stop {
    fn from(fault: F) -> Self {
        Self::Failure(fault.into())
    }
}
