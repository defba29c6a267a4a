//! What a release's files and its generation are called.

use std::collections::BTreeMap;

use semver::Version;

use super::checksums::Sha256;
use super::{EXECUTABLE, Error};
use crate::archive::Integrity;
use crate::platform::Platform;
use crate::store::{Package, Payload};

pub const PAYLOAD_NAME: &str = "mainframe";

/// `X.Y.Z`, also as a tag spells it.
pub fn stable_version(text: &str) -> Result<Version, Error> {
    let version = Version::parse(text.strip_prefix(['v', 'V']).unwrap_or(text))
        .map_err(|_| Error::NotAVersion { text: text.into() })?;
    if version.pre.is_empty() && version.build.is_empty() {
        Ok(version)
    } else {
        Err(Error::Prerelease { version })
    }
}

/// The archive's top directory.
pub fn stem(version: &Version, platform: Platform) -> String {
    format!("{PAYLOAD_NAME}-{version}-{platform}")
}

pub fn archive_name(version: &Version, platform: Platform) -> String {
    format!("{}.tar.gz", stem(version, platform))
}

pub fn checksum_name(archive: &str) -> String {
    format!("{archive}.sha256")
}

pub fn signature_name(archive: &str) -> String {
    format!("{archive}.minisig")
}

pub fn payload(version: &Version, platform: Platform, archive: Sha256) -> Payload {
    let integrity = Integrity::sha256(archive.0);
    Payload {
        name: PAYLOAD_NAME.into(),
        version: version.clone(),
        platform,
        packages: vec![Package { name: PAYLOAD_NAME.into(), version: version.to_string(), integrity }],
        entry_point: EXECUTABLE.into(),
        definition: BTreeMap::new(),
    }
}
