//! Confirms that an extracted tree is the release that was asked for, and that its manifest covers all of it.

use super::checksums::{self, SIZE_LIMIT, Sha256};
use super::{EXECUTABLE, Error, GATE, MANIFEST, Release, VERSION_FILE};
use crate::Result;
use crate::archive::Tree;
use crate::disk::Dir;
use crate::store::Payload;

#[derive(Debug, thiserror::Error)]
pub enum Flaw {
    #[error("it has no `{0}`")]
    Missing(String),
    #[error("`{0}` is not listed in its {MANIFEST}")]
    Unlisted(String),
    #[error("`{0}` does not have the digest that its {MANIFEST} gives")]
    Digest(String),
    #[error("its {MANIFEST} cannot be used: {0}")]
    Manifest(checksums::Mistake),
    #[error("`{0}` is over the limit of {SIZE_LIMIT} bytes")]
    TooLarge(&'static str),
    #[error("`{GATE}` is not executable")]
    GateMode,
    #[error("its {VERSION_FILE} says `{0}`")]
    Version(String),
}

pub fn check(payload: &Payload, archive_sha256: Sha256, folder: &Dir, tree: &Tree) -> Result<Release> {
    let refuse = |flaw| Error::Contents { version: payload.version.clone(), flaw };
    let missing = |path: &str| refuse(Flaw::Missing(path.into()));
    let read = |name: &'static str| -> Result<Vec<u8>> {
        if tree.files.get(name).ok_or_else(|| missing(name))?.size > SIZE_LIMIT {
            return Err(refuse(Flaw::TooLarge(name)).into());
        }
        Ok(folder.read(name, SIZE_LIMIT)?)
    };
    let manifest = read(MANIFEST)?;
    let listed = checksums::parse(&manifest).map_err(|mistake| refuse(Flaw::Manifest(mistake)))?;

    let holds_a_file = |folder: &String| {
        let prefix = format!("{folder}/");
        listed.range(prefix.clone()..).next().is_some_and(|(path, _)| path.starts_with(&prefix))
    };
    let unlisted_file = tree.files.keys().find(|path| *path != MANIFEST && !listed.contains_key(*path));
    if let Some(path) = unlisted_file.or_else(|| tree.folders.iter().find(|folder| !holds_a_file(folder))) {
        return Err(refuse(Flaw::Unlisted(path.clone())).into());
    }
    for (path, digest) in &listed {
        // Only names that the extractor made are opened, whatever the manifest says.
        if !tree.files.contains_key(path) {
            return Err(missing(path).into());
        }
        if Sha256::of_file(&folder.open_below(path)?)? != *digest {
            return Err(refuse(Flaw::Digest(path.clone())).into());
        }
    }

    let stated = read(VERSION_FILE)?;
    let stated = String::from_utf8_lossy(&stated);
    let stated = stated.trim_start_matches('\u{feff}').trim();
    if stated != payload.version.to_string() {
        return Err(refuse(Flaw::Version(stated.chars().take(80).collect())).into());
    }
    if tree.files.get(GATE).is_some_and(|gate| !gate.executable) {
        return Err(refuse(Flaw::GateMode).into());
    }
    let digest = |path| listed.get(path).copied().ok_or_else(|| missing(path));
    Ok(Release {
        version: payload.version.clone(),
        platform: payload.platform,
        archive_sha256,
        manifest_sha256: Sha256::of(&manifest),
        executable_sha256: digest(EXECUTABLE)?,
        gate_sha256: digest(GATE)?,
    })
}
