//! Compares a generation's folder with its receipt, and names every difference.

use std::collections::BTreeSet;
use std::fmt;

use serde::Serialize;

use super::hashing::hash_files;
use super::{LEASE, PAYLOAD, RECEIPT, Receipt};
use crate::Result;
use crate::archive::{FOLDER_MODE, FileEntry, Tree};
use crate::disk::{Dir, File, Kind, Optional, Stat};

/// How many files are open at once.
const BATCH: usize = 128;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Drift {
    Changed,
    Missing,
    Added,
    WrongMode,
    WrongOwner,
    HardLinked,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Problem {
    /// Relative to the generation's folder.
    pub path: String,
    pub kind: Drift,
}

impl Problem {
    pub(super) fn new(path: impl Into<String>, kind: Drift) -> Self {
        Self { path: path.into(), kind }
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let what = match self.kind {
            Drift::Changed => "changed",
            Drift::Missing => "missing",
            Drift::Added => "added",
            Drift::WrongMode => "wrong mode",
            Drift::WrongOwner => "wrong owner",
            Drift::HardLinked => "hard-linked",
        };
        write!(f, "{what}: {}", self.path)
    }
}

/// Reads every byte of the payload. The lease is never opened: closing it would end a lease held.
pub fn authenticate(generation: &Dir) -> Result<Result<Receipt, Vec<Problem>>> {
    let receipt = match Receipt::read(generation)? {
        Ok(receipt) => receipt,
        Err(drift) => return Ok(Err(vec![Problem::new(RECEIPT, drift)])),
    };
    let mut audit = Audit {
        tree: &receipt.tree,
        user: rustix::process::geteuid().as_raw(),
        unseen: receipt.tree.files.keys().chain(&receipt.tree.folders).map(String::as_str).collect(),
        unhashed: Vec::new(),
        problems: Vec::new(),
    };
    audit.generation(generation)?;
    let mut problems = audit.problems;
    problems.sort_unstable();
    Ok(if problems.is_empty() { Ok(receipt) } else { Err(problems) })
}

struct Audit<'a> {
    tree: &'a Tree,
    user: u32,
    unseen: BTreeSet<&'a str>,
    unhashed: Vec<(File, &'a str, &'a FileEntry)>,
    problems: Vec<Problem>,
}

impl<'a> Audit<'a> {
    fn generation(&mut self, generation: &Dir) -> Result<()> {
        // Outside the payload, owner bits may be missing, as in a store that was made read-only.
        let private = |stat: &Stat| stat.mode & 0o700;
        let stat = generation.stat_self()?;
        self.compare(".", &stat, Kind::Folder, private(&stat));
        for name in generation.list()? {
            if ![RECEIPT, LEASE, PAYLOAD].iter().any(|known| name == **known) {
                self.problems.push(Problem::new(name.to_string_lossy(), Drift::Added));
            }
        }
        for name in [RECEIPT, LEASE, PAYLOAD] {
            match generation.stat(name).optional()? {
                None => self.problems.push(Problem::new(name, Drift::Missing)),
                Some(stat) if name == PAYLOAD => self.folder(generation, name, "", &stat)?,
                Some(stat) => _ = self.compare(name, &stat, Kind::File, stat.mode & 0o600 | 0o400),
            }
        }
        self.hash_batch()?;
        let missing = self.unseen.iter().map(|path| Problem::new(shown(path), Drift::Missing));
        self.problems.extend(missing);
        Ok(())
    }

    fn folder(&mut self, parent: &Dir, name: &str, path: &str, stat: &Stat) -> Result<()> {
        let prefix = if path.is_empty() { String::new() } else { format!("{path}/") };
        if !self.compare(&shown(path), stat, Kind::Folder, FOLDER_MODE) {
            if stat.kind == Kind::Folder {
                self.unseen.retain(|below| !below.starts_with(&prefix));
            }
            return Ok(());
        }
        let folder = parent.open_dir(name)?;
        for child in folder.list()? {
            let path = format!("{prefix}{}", child.to_string_lossy());
            let Some(stat) = folder.stat(&child).optional()? else { continue };
            let Some(name) = child.to_str().filter(|_| self.unseen.remove(path.as_str())) else {
                self.problems.push(Problem::new(shown(&path), Drift::Added));
                continue;
            };
            match self.tree.files.get_key_value(&path) {
                Some((path, entry)) => self.file(&folder, name, path, entry, &stat)?,
                None => self.folder(&folder, name, &path, &stat)?,
            }
        }
        Ok(())
    }

    fn file(
        &mut self,
        folder: &Dir,
        name: &str,
        path: &'a str,
        entry: &'a FileEntry,
        stat: &Stat,
    ) -> Result<()> {
        if !self.compare(&shown(path), stat, Kind::File, entry.mode()) {
            return Ok(());
        }
        if stat.size != entry.size {
            self.problems.push(Problem::new(shown(path), Drift::Changed));
            return Ok(());
        }
        self.unhashed.push((folder.open_file(name)?, path, entry));
        if self.unhashed.len() == BATCH { self.hash_batch() } else { Ok(()) }
    }

    /// Notes what is wrong with the metadata, and tells whether the content can be read.
    fn compare(&mut self, path: &str, stat: &Stat, kind: Kind, mode: u32) -> bool {
        if stat.kind != kind {
            self.problems.push(Problem::new(path, Drift::Changed));
            return false;
        }
        let found = [
            (stat.mode != mode, Drift::WrongMode),
            (stat.owner != self.user, Drift::WrongOwner),
            (kind == Kind::File && stat.links > 1, Drift::HardLinked),
        ];
        self.problems.extend(found.iter().filter(|(is, _)| *is).map(|&(_, drift)| Problem::new(path, drift)));
        let needed = if kind == Kind::Folder { 0o500 } else { 0o400 };
        stat.owner == self.user && stat.mode & needed == needed
    }

    fn hash_batch(&mut self) -> Result<()> {
        let files: Vec<_> = self.unhashed.iter().map(|(file, _, entry)| (file, entry.size)).collect();
        for (hash, (_, path, entry)) in hash_files(&files)?.into_iter().zip(self.unhashed.drain(..)) {
            if hash != entry.blake3 {
                self.problems.push(Problem::new(shown(path), Drift::Changed));
            }
        }
        Ok(())
    }
}

fn shown(path: &str) -> String {
    if path.is_empty() { PAYLOAD.into() } else { format!("{PAYLOAD}/{path}") }
}
