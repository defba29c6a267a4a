//! What is to be installed, and the one name that its generation has.

use std::collections::BTreeMap;
use std::fmt;

use serde::{Deserialize, Serialize};

use crate::archive::Integrity;
use crate::digest::{Framed, is_lower_hex};
use crate::platform::Platform;

const PIN_DIGEST_DIGITS: usize = 16;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Payload {
    /// No part of it may start with a digit: that is where the version begins in a generation's name.
    pub name: String,
    pub version: semver::Version,
    pub platform: Platform,
    pub packages: Vec<Package>,
    /// Relative to the payload folder.
    pub entry_point: String,
    /// Further fields of the manifest and lock that the bundle ID covers.
    pub definition: BTreeMap<String, String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Package {
    pub name: String,
    pub version: String,
    pub integrity: Integrity,
}

impl Payload {
    /// Leaves out everything that a new mainframe release may change, so upgrades orphan nothing.
    pub fn generation_name(&self) -> GenerationName {
        let mut digest = Framed::new("mainframe pin");
        self.frame_pin(&mut digest);
        let (name, version, platform) = (&self.name, &self.version, self.platform);
        GenerationName(format!("{name}-{version}-{platform}-{}", &digest.hex()[..PIN_DIGEST_DIGITS]))
    }

    pub(super) fn frame_pin(&self, digest: &mut Framed) {
        digest.field(&self.name).field(self.version.to_string()).field(self.platform.name());
        digest.number(self.packages.len() as u64);
        for package in &self.packages {
            digest.field(&package.name).field(&package.version).field(package.integrity.to_string());
        }
    }
}

/// `PAYLOAD-VERSION-PLATFORM-PINDIGEST`. Always one safe path component.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct GenerationName(String);

#[derive(Debug, thiserror::Error)]
#[error("`{0}` is not the name of a generation")]
pub struct BadName(String);

impl GenerationName {
    pub fn as_str(&self) -> &str {
        &self.0
    }

    pub fn payload(&self) -> &str {
        split(&self.0).map_or("", |(payload, ..)| payload)
    }

    pub fn version(&self) -> &str {
        split(&self.0).map_or("", |(_, version, _)| version)
    }

    pub fn platform(&self) -> Option<Platform> {
        split(&self.0).map(|(.., platform)| platform)
    }
}

fn split(name: &str) -> Option<(&str, &str, Platform)> {
    let (rest, _) = name.rsplit_once('-').filter(|(_, digest)| is_lower_hex(digest, PIN_DIGEST_DIGITS))?;
    let without =
        |platform: Platform| Some((rest.strip_suffix(platform.name())?.strip_suffix('-')?, platform));
    let (rest, platform) = Platform::ALL.into_iter().find_map(without)?;
    let dash = rest.as_bytes().windows(2).position(|pair| pair[0] == b'-' && pair[1].is_ascii_digit())?;
    Some((&rest[..dash], &rest[dash + 1..], platform))
}

impl TryFrom<String> for GenerationName {
    type Error = BadName;

    fn try_from(name: String) -> Result<Self, BadName> {
        let is_plain = name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-.+".contains(&byte));
        if is_plain && split(&name).is_some() { Ok(Self(name)) } else { Err(BadName(name)) }
    }
}

impl From<GenerationName> for String {
    fn from(name: GenerationName) -> Self {
        name.0
    }
}

impl AsRef<std::ffi::OsStr> for GenerationName {
    fn as_ref(&self) -> &std::ffi::OsStr {
        self.0.as_ref()
    }
}

impl fmt::Display for GenerationName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_splits_into_what_it_was_made_from() {
        let mut random = fastrand::Rng::with_seed(7);
        for _ in 0..500 {
            let suffix = random.choice(["", "-alpha.1", "-linux-x64", "-1-darwin-x64+2"]).unwrap();
            let payload = Payload {
                name: random.choice(["claude-code", "codex", "mainframe-gate"]).unwrap().into(),
                version: format!("{}.{}.0{suffix}", random.u8(..), random.u32(..)).parse().unwrap(),
                platform: random.choice(Platform::ALL).unwrap(),
                packages: Vec::new(),
                entry_point: String::new(),
                definition: BTreeMap::new(),
            };
            let name = GenerationName::try_from(String::from(payload.generation_name())).unwrap();
            assert_eq!(name.payload(), payload.name);
            assert_eq!(name.version(), payload.version.to_string());
            assert_eq!(name.platform(), Some(payload.platform));
            assert!(GenerationName::try_from(format!("../{name}")).is_err());
        }
    }
}
