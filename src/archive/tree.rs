//! The description of a payload's files.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use crate::digest::Framed;

pub const FOLDER_MODE: u32 = 0o500;

/// Paths are relative, with `/` between names.
#[derive(Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Tree {
    pub folders: BTreeSet<String>,
    pub files: BTreeMap<String, FileEntry>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct FileEntry {
    pub size: u64,
    pub executable: bool,
    #[serde(with = "hex")]
    pub blake3: [u8; 32],
}

impl FileEntry {
    pub fn mode(&self) -> u32 {
        if self.executable { 0o500 } else { 0o400 }
    }
}

impl Tree {
    pub fn digest(&self) -> String {
        let mut digest = Framed::new("mainframe tree");
        digest.number(self.folders.len() as u64);
        for folder in &self.folders {
            digest.field(folder);
        }
        for (path, file) in &self.files {
            digest.field(path).number(file.size).number(file.executable.into()).field(file.blake3);
        }
        digest.hex()
    }
}
