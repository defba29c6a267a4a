//! The record of a switch that is under way, written before the pointer moves.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::{Error, Installation, Link, RECORDS, Release};
use crate::disk::{Dir, Identity};
use crate::record::{self, Record};
use crate::store::Store;
use crate::{Code, Result};

pub(super) const FILE: &str = "journal.json";

#[derive(Debug, Serialize, Deserialize)]
pub struct Journal {
    /// `None` for a first install.
    pub from: Option<Release>,
    /// The receipt that commits the switch.
    pub to: Installation,
    pub(super) root: Root,
    /// `None` while there is no link.
    pub(super) link: Option<Identity>,
}

impl Record for Journal {
    const FORMAT: u64 = 1;
}

/// The data root's name and the folder that it leads to, which differ if the name is a link.
#[derive(Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Root {
    name: Identity,
    folder: Identity,
}

impl Root {
    pub fn identify(data: &Path, store: &Store) -> Result<Self> {
        let parent = Dir::open(data.parent().unwrap_or(data))?;
        Ok(Self {
            name: parent.identity(data.file_name().unwrap_or_default())?,
            folder: store.root().identity(".")?,
        })
    }
}

impl Journal {
    pub fn path(store: &Store) -> PathBuf {
        store.root().join(RECORDS).join(FILE)
    }

    /// Whatever the journal holds.
    pub fn is_pending(store: &Store) -> Result<bool> {
        Ok(store.folder(RECORDS)?.map(|records| records.contains(FILE)).transpose()?.unwrap_or(false))
    }

    pub fn read(store: &Store) -> Result<Option<Self>> {
        match store.folder(RECORDS)?.map_or(Ok(None), |records| record::read(&records, FILE)) {
            Err(error) if error.code() == Code::RecordDamaged => {
                Err(Error::JournalDamaged { journal: Self::path(store), cause: error.to_string() }.into())
            }
            journal => journal,
        }
    }

    /// The journal, once it is known to be about this receipt, this root and this link.
    pub fn read_checked(
        data: &Path,
        store: &Store,
        installed: Option<&Installation>,
    ) -> Result<Option<Self>> {
        let Some(pending) = Self::read(store)? else { return Ok(None) };
        let (journal, current) = (Self::path(store), installed.map(|installed| &installed.current));
        let is_same_link = installed.is_none_or(|installed| installed.bin_dir == pending.to.bin_dir);
        if !is_same_link || (current != pending.from.as_ref() && current != Some(&pending.to.current)) {
            return Err(Error::JournalMismatch { journal }.into());
        }
        if Root::identify(data, store)? != pending.root {
            return Err(Error::Replaced { path: data.into(), journal }.into());
        }
        let link = Link::recorded(store, &pending.to.bin_dir)?;
        if link.identity()?.is_some_and(|identity| Some(identity) != pending.link) {
            return Err(Error::Replaced { path: link.path(), journal }.into());
        }
        Ok(Some(pending))
    }

    pub(super) fn write(&self, records: &Dir) -> Result<()> {
        record::write(records, FILE, self)
    }
}
