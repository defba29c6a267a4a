//! The install receipt: which release the command runs, which it ran before, and where they came from.

use std::path::PathBuf;

use semver::Version;
use serde::{Deserialize, Serialize};

use super::checksums::Sha256;
use super::{EXECUTABLE, MANIFEST, RECORDS, SCRIPT, naming};
use crate::Result;
use crate::disk::{Dir, File};
use crate::platform::Platform;
use crate::record::{self, Record};
use crate::store::{self, Drift, Generation, GenerationName, Problem, State, Store};
use crate::text::shell_word;

pub(super) const FILE: &str = "receipt.json";

/// Its place in the store is computed from these, so no record can name a place outside it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Release {
    pub version: Version,
    pub platform: Platform,
    pub archive_sha256: Sha256,
    pub manifest_sha256: Sha256,
    /// The bootstrap script looks for this before it trusts the installed executable.
    pub executable_sha256: Sha256,
    pub gate_sha256: Sha256,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Installation {
    pub current: Release,
    pub previous: Option<Release>,
    /// The link's folder. See [`super::Link`].
    pub bin_dir: PathBuf,
    pub origin: String,
    pub public_key: Option<String>,
    /// Set until a rollback has been reported. Without this its retry would undo it.
    pub unreported_rollback: bool,
}

impl Record for Installation {
    const FORMAT: u64 = 1;
}

impl Release {
    pub fn generation_name(&self) -> GenerationName {
        naming::payload(&self.version, self.platform, self.archive_sha256).generation_name()
    }

    pub fn executable(&self, store: &Store) -> PathBuf {
        store.payload_path(&self.generation_name()).join(EXECUTABLE)
    }

    /// Reads every byte. Absence is damage too, since a record names this release.
    pub fn inspect(&self, store: &Store) -> Result<Result<Generation, Vec<Problem>>> {
        let problem = |path: String, kind| Err(vec![Problem { path, kind }]);
        Ok(match store.inspect(&self.generation_name())? {
            State::Absent => problem(".".into(), Drift::Missing),
            State::Corrupt(problems) => Err(problems),
            State::Ready(generation) => {
                let manifest = Sha256::of_file(&File::open(&generation.payload_path().join(MANIFEST))?)?;
                if manifest == self.manifest_sha256 {
                    Ok(generation)
                } else {
                    problem(format!("payload/{MANIFEST}"), Drift::Changed)
                }
            }
        })
    }

    pub fn require_intact(&self, store: &Store, remedy: String) -> Result<Generation> {
        let corrupt = |problems| store::Error::Corrupt { name: self.generation_name(), problems, remedy };
        Ok(self.inspect(store)?.map_err(corrupt)?)
    }
}

impl Installation {
    pub fn read(store: &Store) -> Result<Option<Self>> {
        store.folder(RECORDS)?.map_or(Ok(None), |records| record::read(&records, FILE))
    }

    pub(super) fn write(&self, records: &Dir) -> Result<()> {
        record::write(records, FILE, self)
    }

    pub fn repair_command(&self) -> String {
        format!("sh {SCRIPT} --release-version {} --from {}", self.current.version, shell_word(&self.origin))
    }
}
