//! Private copies of files that a call is about to lose, and the way back.

use std::ffi::OsStr;
use std::io::ErrorKind;
use std::path::{Component, Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::{DAY, Error, Ledger, now, sweep};
use crate::Result;
use crate::digest::{is_lower_hex, random_hex};
use crate::disk::{self, Dir, File, Optional};
use crate::gate::recover::MOST_FILES;
use crate::record::{self, Record};

const MOST_BYTES: u64 = 50_000_000;
const KEPT_DAYS: u32 = 7;
const ID_DIGITS: usize = 10;
const INDEX: &str = "index.json";

/// File number `n` is stored under the name `n`.
#[derive(Debug, Serialize, Deserialize)]
pub struct Copies {
    pub id: String,
    pub time: u64,
    pub project: PathBuf,
    pub files: Vec<SavedFile>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct SavedFile {
    pub path: PathBuf,
    pub size: u64,
    mode: u32,
}

impl Record for Copies {
    const FORMAT: u64 = 1;
}

#[derive(Debug, Default)]
pub struct Restored {
    pub written: Vec<PathBuf>,
    /// Already there, byte for byte.
    pub present: Vec<PathBuf>,
    /// Something else is there.
    pub occupied: Vec<PathBuf>,
}

impl Ledger {
    pub(super) fn sweep_copies(&self) -> Result<()> {
        sweep(&self.own.ensure_dir("copies")?, DAY * KEPT_DAYS)
    }

    /// Durable when it returns. `None` when there is nothing to save, or more than fits.
    pub(in crate::gate) fn save_copies(&self, project: &Path, paths: &[PathBuf]) -> Result<Option<String>> {
        if paths.is_empty() || paths.len() > MOST_FILES {
            return Ok(None);
        }
        let sources = paths
            .iter()
            .filter(|path| !path.is_dir())
            .map(|path| File::open(path))
            .collect::<disk::Result<Vec<_>>>()?;
        let describe = |file: &File| {
            file.stat().map(|stat| SavedFile { path: file.path().into(), size: stat.size, mode: stat.mode })
        };
        let files = sources.iter().map(describe).collect::<disk::Result<Vec<_>>>()?;
        if files.iter().map(|file| file.size).sum::<u64>() > MOST_BYTES {
            return Ok(None);
        }
        self.sweep_copies()?;
        let (all, id) = (self.own.open_dir("copies")?, random_hex(ID_DIGITS));
        let folder = all.create_dir(&id)?;
        let save = || -> Result<()> {
            let mut copies = Vec::new();
            for (number, source) in sources.into_iter().enumerate() {
                let (copy, bytes) =
                    (folder.create_file(number.to_string())?, source.read_to_end(MOST_BYTES)?);
                copy.write(&bytes)?;
                copy.start_writeback(0, bytes.len() as u64)?;
                copies.push(copy);
            }
            copies.iter().try_for_each(File::sync)?;
            record::write(
                &folder,
                INDEX,
                &Copies { id: id.clone(), time: now(), project: project.into(), files },
            )?;
            Ok([&all, &self.own, &self.state].into_iter().try_for_each(Dir::sync)?)
        };
        save().inspect_err(|_| drop(all.remove_tree(&id)))?;
        Ok(Some(id))
    }

    /// The oldest first.
    pub fn copies(&self) -> Result<Vec<Copies>> {
        self.sweep_copies()?;
        let all = self.own.open_dir("copies")?;
        let mut found = Vec::new();
        for name in all.list()? {
            let made = all.stat(&name)?.modified;
            found.extend(record::read::<Copies>(&all.open_dir(name)?, INDEX)?.map(|copies| (made, copies)));
        }
        found.sort_by_key(|(made, _)| *made);
        Ok(found.into_iter().map(|(_, copies)| copies).collect())
    }

    /// Writes the copies where they were, or below `to`. It never overwrites.
    pub fn restore(&self, id: &str, to: Option<&Path>) -> Result<Restored> {
        let (all, name) = (self.own.ensure_dir("copies")?, id.to_ascii_lowercase());
        let missing = || Error::NoCopies { id: id.into() };
        let folder = is_lower_hex(&name, ID_DIGITS)
            .then(|| all.open_dir(&name).optional())
            .transpose()?
            .flatten()
            .ok_or_else(missing)?;
        let copies: Copies = record::read(&folder, INDEX)?.ok_or_else(missing)?;
        let mut restored = Restored::default();
        for (number, file) in copies.files.iter().enumerate() {
            let inside = file.path.strip_prefix(&copies.project).unwrap_or(&file.path).components();
            let inside: PathBuf = inside.filter(|name| matches!(name, Component::Normal(_))).collect();
            let path = to.map_or_else(|| file.path.clone(), |to| to.join(inside));
            let (Some(parent), Some(name)) = (path.parent(), path.file_name()) else { continue };
            let bytes = folder.read(number.to_string(), MOST_BYTES)?;
            let list = match write_new(&Dir::create_path(parent)?, name, &bytes, file.mode & 0o777) {
                Ok(()) => &mut restored.written,
                Err(error) if !error.is(ErrorKind::AlreadyExists) => return Err(error.into()),
                Err(_) if disk::read_path(&path, MOST_BYTES).is_ok_and(|there| there == bytes) => {
                    &mut restored.present
                }
                Err(_) => &mut restored.occupied,
            };
            list.push(path);
        }
        Ok(restored)
    }
}

fn write_new(folder: &Dir, name: &OsStr, bytes: &[u8], mode: u32) -> disk::Result<()> {
    let draft = format!(".mainframe-undo-{}", random_hex(8));
    let file = folder.create_file(&draft)?;
    let written = file.write(bytes).and_then(|()| file.set_mode(mode)).and_then(|()| file.sync());
    written
        .and_then(|()| folder.rename_new(&draft, folder, name))
        .inspect_err(|_| drop(folder.remove_file(&draft)))?;
    folder.sync_upwards()
}
