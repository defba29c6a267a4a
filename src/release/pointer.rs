//! The one name that decides which release runs.

use std::path::{Path, PathBuf};

use super::{RECORDS, Release};
use crate::Result;
use crate::disk::{Dir, Kind, Optional};
use crate::store::{GenerationName, Store};

pub(super) const NAME: &str = "current";
const DRAFT: &str = ".current.new";

pub fn pointer_path(store: &Store) -> PathBuf {
    store.root().join(RECORDS).join(NAME)
}

pub fn pointed_release(store: &Store) -> Result<Option<GenerationName>> {
    let Some(records) = store.folder(RECORDS)? else { return Ok(None) };
    if records.stat(NAME).optional()?.is_none_or(|stat| stat.kind != Kind::Link) {
        return Ok(None);
    }
    let target = records.read_link(NAME)?;
    let below_root = target.strip_prefix("..").ok();
    Ok(below_root.and_then(|path| super::roots::release_at(store, &store.root().path().join(path))))
}

/// Atomic and durable.
pub(super) fn aim(store: &Store, records: &Dir, release: &Release) -> Result<()> {
    let executable = release.executable(store);
    let target: PathBuf =
        Path::new("..").join(executable.strip_prefix(store.root().path()).unwrap_or(&executable));
    records.remove_file(DRAFT)?;
    records.create_link(DRAFT, &target)?;
    // A link cannot be synced by itself; its folder's sync covers it.
    records.sync()?;
    records.rename(DRAFT, records, NAME)?;
    Ok(records.sync()?)
}
