//! `host list` and `host prune`: asks every feature what it needs, and deletes the rest.

use serde::Serialize;

use crate::Result;
use crate::folders::Folders;
use crate::host::{self, Host};
use crate::operation::{Mode, Outcome, Step};
use crate::platform::Platform;
use crate::store::{GenerationName, Listed, Needs, Store};

#[derive(Serialize)]
pub struct Entry {
    /// The payload's name. `None`, like the next three, for a slot whose receipt is damaged.
    pub host: Option<String>,
    pub version: Option<String>,
    pub platform: Option<Platform>,
    pub generation: Option<GenerationName>,
    pub quarantine_id: Option<String>,
    pub bundle_id: Option<String>,
    pub bytes: u64,
    /// Why `prune` would spare it.
    pub kept_for: Option<String>,
}

impl From<Listed> for Entry {
    fn from(Listed { slot, name, bundle_id, bytes, is_newer }: Listed) -> Self {
        Self {
            host: name.as_ref().map(|name| name.payload().into()),
            version: name.as_ref().map(|name| name.version().into()),
            platform: name.as_ref().and_then(GenerationName::platform),
            generation: name,
            quarantine_id: slot.map(|id| id.to_string()),
            bundle_id,
            bytes,
            kept_for: is_newer.then(|| "a newer mainframe".into()),
        }
    }
}

impl Entry {
    fn describe(&self) -> String {
        let name = self.quarantine_id.as_deref().or(self.generation.as_ref().map(GenerationName::as_str));
        format!("  {} ({})", name.unwrap_or_default(), size(self.bytes))
    }
}

pub fn size(bytes: u64) -> String {
    indicatif::DecimalBytes(bytes).to_string()
}

pub fn needs(folders: &Folders, store: &Store) -> Result<Needs> {
    let mut needs = Needs::default();
    host::roots::add_needs(&mut needs, folders, store, &Host::ALL)?;
    crate::release::roots::add_needs(&mut needs, store)?;
    crate::launch::gate_payload::add_needs(&mut needs, folders, store);
    Ok(needs)
}

/// The generations, then the quarantine slots.
pub fn list(folders: &Folders) -> Result<(Vec<Entry>, Vec<Entry>)> {
    let Some(store) = Store::open(&folders.data)? else { return Ok(Default::default()) };
    let (needs, mut generations, mut slots) = (needs(folders, &store)?, Vec::new(), Vec::new());
    for name in store.generation_names()? {
        let Some(mut entry) = store.describe_generation(&name)?.map(Entry::from) else { continue };
        entry.kept_for = entry.kept_for.or_else(|| needs.kept.get(&name).cloned());
        if entry.kept_for.is_none() && store.is_in_use(&name)? {
            entry.kept_for = Some("a running process".into());
        }
        generations.push(entry);
    }
    for id in store.slot_ids()? {
        slots.extend(store.describe_slot(&id)?.map(Entry::from));
    }
    Ok((generations, slots))
}

pub fn prune<'a>(folders: &'a Folders, quarantine: bool, mode: Mode) -> Result<Step<'a>> {
    let Some(store) = Store::open(&folders.data)? else { return Ok(Step::Done(report(Vec::new(), mode))) };
    let mut summary = String::new();
    if mode != Mode::Yes {
        let doomed = store.prunable(&needs(folders, &store)?, quarantine)?;
        if doomed.is_empty() && mode != Mode::DryRun {
            store.settle()?;
        }
        if doomed.is_empty() || mode == Mode::DryRun {
            return Ok(Step::Done(report(doomed, mode)));
        }
        let lines: Vec<String> = doomed.into_iter().map(|listed| Entry::from(listed).describe()).collect();
        summary = format!("delete for good:{}", lines.join(",").replace("  ", " "));
    }
    Ok(Step::plan(summary, move |activity| {
        let lifecycle = store.lock(activity)?;
        let deleted = lifecycle.prune(&needs(folders, &store)?, quarantine)?;
        host::roots::forget_abandoned(&lifecycle)?;
        Ok(report(deleted, mode))
    }))
}

fn report(deleted: Vec<Listed>, mode: Mode) -> Outcome<'static> {
    let entries: Vec<Entry> = deleted.into_iter().map(Entry::from).collect();
    let bytes = entries.iter().fold(0, |sum, entry| entry.bytes.saturating_add(sum));
    let mut outcome = match mode {
        _ if entries.is_empty() => Outcome::new("already-pruned", "nothing to prune".into()),
        Mode::DryRun => Outcome::new("would-prune", format!("would delete {}:", size(bytes))),
        _ => Outcome::new("pruned", format!("deleted {}:", size(bytes))),
    };
    outcome.lines.extend(entries.iter().map(Entry::describe));
    outcome.with("bytes", bytes).with("deleted", entries)
}
