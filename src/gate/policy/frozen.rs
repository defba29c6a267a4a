//! A policy fixed for one launch, with the places that a filtered environment could hide from the gate.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::Policy;
use crate::folders::{self, Folders};
use crate::record::{self, Record};
use crate::{Result, disk};

#[derive(Debug, Serialize, Deserialize)]
pub struct Frozen {
    pub policy: Policy,
    pub project: PathBuf,
    pub home: Option<PathBuf>,
    data: PathBuf,
    config: PathBuf,
    state: PathBuf,
}

impl Record for Frozen {
    const FORMAT: u64 = 1;
}

impl Frozen {
    pub fn new(policy: Policy, project: &Path, folders: &Folders) -> Self {
        let Folders { data, config, state } = folders.clone();
        Self { policy, project: project.into(), home: folders::home(), data, config, state }
    }

    /// The content of the file for `mainframe-gate --policy`. Equal policies give equal bytes.
    pub fn bytes(&self) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        record::encode(self, &mut bytes)
            .map_err(|cause| disk::Error::io("freeze the policy of", &self.project, cause))?;
        Ok(bytes)
    }

    pub fn read(path: &Path) -> Result<Self> {
        Ok(record::decode(&disk::read_path(path, 8 << 20)?, path)?)
    }

    pub fn folders(&self) -> Folders {
        Folders { data: self.data.clone(), config: self.config.clone(), state: self.state.clone() }
    }
}
