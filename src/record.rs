//! mainframe's own small JSON files. Each carries its format version, and a newer one is refused.

use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::disk::{self, Dir, Optional};
use crate::{Code, Fault, Result};

const SIZE_LIMIT: u64 = 64 << 20;

pub trait Record: Serialize + DeserializeOwned {
    /// The version that this build writes, and the newest that it reads.
    const FORMAT: u64;
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{path} has format {found}, from a newer mainframe; this one reads up to format {known}")]
    Newer { path: PathBuf, found: u64, known: u64 },
    #[error("{path} is damaged: {cause}")]
    Damaged { path: PathBuf, cause: serde_json::Error },
}

impl Fault for Error {
    fn code(&self) -> Code {
        match self {
            Self::Newer { .. } => Code::FormatNewer,
            Self::Damaged { .. } => Code::RecordDamaged,
        }
    }

    fn suggestion(&self) -> String {
        match self {
            Self::Newer { .. } => "Upgrade mainframe: `mainframe upgrade --version X.Y.Z`.".into(),
            Self::Damaged { .. } => "Move that file away, then run the command again.".into(),
        }
    }
}

/// The part that every format, past and future, has in common.
#[derive(Deserialize)]
struct Version {
    format: u64,
}

#[derive(Serialize)]
struct Versioned<'a, R> {
    format: u64,
    #[serde(flatten)]
    record: &'a R,
}

/// The time as records store it: seconds since 1970.
pub fn now() -> u64 {
    std::time::SystemTime::UNIX_EPOCH.elapsed().map_or(0, |elapsed| elapsed.as_secs())
}

pub fn check_format(path: &Path, found: u64, known: u64) -> Result<(), Error> {
    if found > known { Err(Error::Newer { path: path.into(), found, known }) } else { Ok(()) }
}

/// `path` is for messages.
pub fn decode<R: Record>(bytes: &[u8], path: &Path) -> Result<R, Error> {
    let damaged = |cause| Error::Damaged { path: path.into(), cause };
    let Version { format } = serde_json::from_slice(bytes).map_err(damaged)?;
    check_format(path, format, R::FORMAT)?;
    serde_json::from_slice(bytes).map_err(damaged)
}

pub fn encode<R: Record>(record: &R, mut out: impl std::io::Write) -> std::io::Result<()> {
    serde_json::to_writer_pretty(&mut out, &Versioned { format: R::FORMAT, record })?;
    out.write_all(b"\n")
}

/// `None` when there is no such file.
pub fn read<R: Record>(dir: &Dir, name: &str) -> Result<Option<R>> {
    let Some(bytes) = dir.read(name, SIZE_LIMIT).optional()? else { return Ok(None) };
    Ok(Some(decode(&bytes, &dir.join(name))?))
}

/// Replaces the file atomically and durably.
pub fn write<R: Record>(dir: &Dir, name: &str, record: &R) -> Result<()> {
    let mut bytes = Vec::new();
    encode(record, &mut bytes).map_err(|cause| disk::Error::io("write", dir.join(name), cause))?;
    Ok(dir.replace_file(name, &bytes, disk::PRIVATE_FILE)?)
}
