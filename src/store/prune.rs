//! Listing and deleting. Which generations are still needed is for the features to say.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsStr;

use super::generation::open_generation;
use super::{GENERATIONS, GenerationName, Lifecycle, QUARANTINE, QuarantineId, RESTORED, Receipt, Store};
use crate::digest::random_hex;
use crate::disk::{Dir, Optional};
use crate::{Code, Result, interrupt};

/// What the features need kept.
#[derive(Default)]
pub struct Needs {
    /// The payloads that were asked about. Generations of any other are left alone.
    pub payloads: BTreeSet<String>,
    /// Each needed generation, with the first reason found.
    pub kept: BTreeMap<GenerationName, String>,
}

impl Needs {
    pub fn keep(&mut self, name: GenerationName, reason: &str) {
        self.kept.entry(name).or_insert_with(|| reason.into());
    }
}

/// A generation or a quarantine slot.
pub struct Listed {
    pub slot: Option<QuarantineId>,
    /// `None` for a slot whose receipt cannot be read.
    pub name: Option<GenerationName>,
    pub bundle_id: Option<String>,
    pub bytes: u64,
    /// Written by a newer mainframe, and so never deleted by this one.
    pub is_newer: bool,
}

impl Store {
    pub fn generation_names(&self) -> Result<Vec<GenerationName>> {
        self.names_in(GENERATIONS, |name| GenerationName::try_from(name).ok())
    }

    pub fn slot_ids(&self) -> Result<Vec<QuarantineId>> {
        self.names_in(QUARANTINE, |name| name.parse().ok())
    }

    /// What a prune would delete now. Held generations and a newer mainframe's are never among them.
    pub fn prunable(&self, needs: &Needs, quarantine: bool) -> Result<Vec<Listed>> {
        let mut found = Vec::new();
        for name in self.generation_names()? {
            if needs.payloads.contains(name.payload())
                && !needs.kept.contains_key(&name)
                && !self.is_in_use(&name)?
            {
                found.extend(self.describe_generation(&name)?);
            }
        }
        for id in if quarantine { self.slot_ids()? } else { Vec::new() } {
            found.extend(self.describe_slot(&id)?);
        }
        found.retain(|listed| !listed.is_newer);
        Ok(found)
    }

    fn names_in<T>(&self, folder: &str, parse: impl Fn(String) -> Option<T>) -> Result<Vec<T>> {
        let names = self.folder(folder)?.map(|folder| folder.list()).transpose()?.unwrap_or_default();
        Ok(names.into_iter().filter_map(|name| parse(name.into_string().ok()?)).collect())
    }

    /// Reads the receipt and hashes no file. `None` if it has gone meanwhile.
    pub fn describe_generation(&self, name: &GenerationName) -> Result<Option<Listed>> {
        let listed = self.describe(GENERATIONS, name.as_ref())?;
        Ok(listed.map(|listed| Listed { name: Some(name.clone()), ..listed }))
    }

    pub fn describe_slot(&self, id: &QuarantineId) -> Result<Option<Listed>> {
        Ok(self.describe(QUARANTINE, id.as_ref())?.map(|listed| Listed { slot: Some(id.clone()), ..listed }))
    }

    fn describe(&self, folder: &str, name: &OsStr) -> Result<Option<Listed>> {
        let Some(parent) = self.folder(folder)? else { return Ok(None) };
        let Some(opened) = open_generation(&parent, name).optional()? else { return Ok(None) };
        let (receipt, is_newer) = match opened.map(|generation| Receipt::read(&generation)) {
            Ok(Ok(receipt)) => (receipt.ok(), false),
            Ok(Err(error)) if error.code() == Code::FormatNewer => (None, true),
            Ok(Err(error)) => return Err(error),
            Err(_) => (None, false),
        };
        let bytes = match &receipt {
            Some(receipt) => receipt.tree.files.values().fold(0, |sum, file| file.size.saturating_add(sum)),
            // A size is only for show, and a damaged tree may not be readable.
            None => parent.tree_size(name).unwrap_or(0),
        };
        let name = receipt.as_ref().map(|receipt| receipt.payload.generation_name());
        Ok(Some(Listed {
            slot: None,
            name,
            bundle_id: receipt.map(|receipt| receipt.bundle_id),
            bytes,
            is_newer,
        }))
    }
}

impl Lifecycle<'_> {
    /// Deletes what [`Store::prunable`] lists, and tells what that was. `needs` must have been
    /// gathered under this lock.
    pub fn prune(&self, needs: &Needs, quarantine: bool) -> Result<Vec<Listed>> {
        let mut doomed = self.store.prunable(needs, quarantine)?;
        // Everything goes to the trash first, so that no half-deleted tree keeps its name.
        let discarded = doomed.iter().try_for_each(|listed| self.discard(listed));
        doomed.retain(|listed| {
            self.place_of(listed).is_some_and(|(from, name)| !from.contains(name).unwrap_or(false))
        });
        if doomed.is_empty() {
            self.store.settle()?;
        } else {
            self.activity.commit(|| self.store.settle(), || false)?;
        }
        self.empty_trash()?;
        self.forget_restores()?;
        discarded.map(|()| doomed)
    }

    fn place_of<'a>(&self, listed: &'a Listed) -> Option<(&Dir, &'a OsStr)> {
        let slot = listed.slot.as_ref().map(|id| (&self.quarantine, id.as_ref()));
        slot.or_else(|| Some((&self.generations, listed.name.as_ref()?.as_ref())))
    }

    /// Leaves a generation that has been taken hold of since it was listed.
    fn discard(&self, listed: &Listed) -> Result<()> {
        interrupt::check()?;
        let _claim = match listed.name.as_ref().filter(|_| listed.slot.is_none()).map(|name| self.claim(name))
        {
            Some(Err(error)) if error.code() == Code::InUse => return Ok(()),
            claim => claim.transpose()?,
        };
        let Some((from, name)) = self.place_of(listed) else { return Ok(()) };
        Ok(from.rename_new(name, &self.trash, random_hex(16))?)
    }

    /// Deletes the restore records of generations that have gone.
    fn forget_restores(&self) -> Result<()> {
        let records = self.store.root.open_dir(RESTORED)?;
        for name in records.list()? {
            if !self.generations.contains(&name)? {
                records.remove_tree(name)?;
            }
        }
        Ok(())
    }
}
