//! Subresource Integrity strings, such as `sha512-BASE64`.

use std::fmt;
use std::str::FromStr;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::sha512::Sha512;

/// SHA-512 for packages, SHA-256 for mainframe's own releases.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct Integrity(Box<[u8]>);

#[derive(Debug, thiserror::Error)]
#[error("an SRI is `sha512-` followed by 88 base64 characters")]
pub struct BadIntegrity;

impl Integrity {
    pub fn sha256(digest: [u8; 32]) -> Self {
        Self(digest.into())
    }

    pub fn is_sha512(&self) -> bool {
        self.0.len() == 64
    }

    pub fn digest(&self) -> &[u8] {
        &self.0
    }

    pub(super) fn hasher(&self) -> Hasher {
        if self.is_sha512() { Hasher::Sha512(Sha512::default()) } else { Hasher::Sha256(Sha256::new()) }
    }
}

pub(super) enum Hasher {
    Sha256(Sha256),
    Sha512(Sha512),
}

impl Hasher {
    pub fn update(&mut self, bytes: &[u8]) {
        match self {
            Self::Sha256(hasher) => hasher.update(bytes),
            Self::Sha512(hasher) => hasher.update(bytes),
        }
    }

    /// For another pass over what should be the same bytes.
    pub fn restarted(&self) -> Self {
        match self {
            Self::Sha256(_) => Self::Sha256(Sha256::new()),
            Self::Sha512(hasher) => Self::Sha512(hasher.restarted()),
        }
    }

    pub fn integrity(&self) -> Integrity {
        Integrity(match self {
            Self::Sha256(hasher) => hasher.clone().finalize().as_slice().into(),
            Self::Sha512(hasher) => hasher.digest().into(),
        })
    }
}

impl FromStr for Integrity {
    type Err = BadIntegrity;

    fn from_str(text: &str) -> Result<Self, BadIntegrity> {
        let (algorithm, encoded) = text.split_once('-').ok_or(BadIntegrity)?;
        let digest = BASE64_STANDARD.decode(encoded).map_err(|_| BadIntegrity)?;
        match (algorithm.to_ascii_lowercase().as_str(), digest.len()) {
            ("sha256", 32) | ("sha512", 64) => Ok(Self(digest.into())),
            _ => Err(BadIntegrity),
        }
    }
}

impl fmt::Display for Integrity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "sha{}-{}", self.0.len() * 8, BASE64_STANDARD.encode(&self.0))
    }
}

impl TryFrom<String> for Integrity {
    type Error = BadIntegrity;

    fn try_from(text: String) -> Result<Self, BadIntegrity> {
        text.parse()
    }
}

impl From<Integrity> for String {
    fn from(integrity: Integrity) -> Self {
        integrity.to_string()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_round_trips_and_no_cut_of_it_parses() {
        let mut random = fastrand::Rng::with_seed(4);
        for length in [32, 64].repeat(100) {
            let integrity = Integrity((0..length).map(|_| random.u8(..)).collect());
            let text = integrity.to_string();
            assert_eq!(text.parse::<Integrity>().unwrap(), integrity);
            assert!(text[..random.usize(..text.len())].parse::<Integrity>().is_err());
        }
        assert!("sha1-2jmj7l5rSw0yVb/vlWAYkK/YBwk=".parse::<Integrity>().is_err());
    }
}
