//! Which releases are still needed, which one is running, and the gates that they ship.

use std::path::{Path, PathBuf};

use semver::Version;

use super::checksums::{self, SIZE_LIMIT};
use super::{EXECUTABLE, Error, GATE, Installation, Journal, MANIFEST, PAYLOAD_NAME, Release, contents};
use crate::store::{GenerationName, Needs, Store};
use crate::{Result, VERSION, disk};

/// A release's `mainframe-gate`, with the digest that was recorded for it. The file is not read.
#[derive(Clone, Debug)]
pub struct ShippedGate {
    pub version: Version,
    pub sha256: [u8; 32],
    pub path: PathBuf,
}

/// The release in the store that this process runs from. `None` for any other build.
pub fn running_release(store: &Store) -> Option<GenerationName> {
    release_at(store, &std::env::current_exe().ok()?.canonicalize().ok()?)
}

pub(super) fn release_at(store: &Store, executable: &Path) -> Option<GenerationName> {
    let name =
        GenerationName::try_from(executable.ancestors().nth(3)?.file_name()?.to_str()?.to_owned()).ok()?;
    (name.payload() == PAYLOAD_NAME && store.payload_path(&name).join(EXECUTABLE) == executable)
        .then_some(name)
}

/// The gate of [`running_release`].
pub fn running_gate(store: &Store) -> Result<Option<ShippedGate>> {
    let Some(name) = running_release(store) else { return Ok(None) };
    let recorded = kept(store).unwrap_or_default();
    if let Some((release, _)) = recorded.iter().find(|(release, _)| release.generation_name() == name) {
        return Ok(Some(release.gate(store)));
    }
    // A candidate in its health check, or a release that no record names any more.
    let (folder, version) = (store.payload_path(&name), super::stable_version(VERSION)?);
    let listed = checksums::parse(&disk::read_path(&folder.join(MANIFEST), SIZE_LIMIT)?);
    let digest = listed
        .map_err(contents::Flaw::Manifest)
        .and_then(|listed| listed.get(GATE).copied().ok_or_else(|| contents::Flaw::Unlisted(GATE.into())));
    let digest = digest.map_err(|flaw| Error::Contents { version: version.clone(), flaw })?;
    Ok(Some(ShippedGate { version, sha256: digest.0, path: folder.join(GATE) }))
}

/// The gates of the current and the previous release, and of those that a journal names.
pub fn kept_gates(store: &Store) -> Result<Vec<ShippedGate>> {
    Ok(kept(store)?.iter().map(|(release, _)| release.gate(store)).collect())
}

impl Release {
    fn gate(&self, store: &Store) -> ShippedGate {
        let path = store.payload_path(&self.generation_name()).join(GATE);
        ShippedGate { version: self.version.clone(), sha256: self.gate_sha256.0, path }
    }
}

fn kept(store: &Store) -> Result<Vec<(Release, &'static str)>> {
    let mut kept = Vec::new();
    if let Some(Installation { current, previous, .. }) = Installation::read(store)? {
        kept.push((current, "current release"));
        kept.extend(previous.map(|previous| (previous, "previous release")));
    }
    if let Some(Journal { from, to, .. }) = Journal::read(store)? {
        kept.extend(from.into_iter().chain([to.current]).map(|release| (release, "an unfinished upgrade")));
    }
    Ok(kept)
}

/// While a record cannot be read, every release is left alone, and hosts can still be pruned.
pub fn add_needs(needs: &mut Needs, store: &Store) -> Result<()> {
    let Ok(kept) = kept(store) else { return Ok(()) };
    needs.payloads.insert(PAYLOAD_NAME.into());
    for (release, reason) in kept {
        needs.keep(release.generation_name(), reason);
    }
    if let Some(name) = super::pointed_release(store)? {
        needs.keep(name, "current release");
    }
    Ok(())
}
