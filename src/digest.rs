//! Digests of structured values, and random names.

use std::hash::{BuildHasher, RandomState};

use sha2::{Digest, Sha256};

/// SHA-256 over length-framed fields, so that no two field lists share an encoding.
pub struct Framed(Sha256);

impl Framed {
    /// `purpose` keeps digests of different things apart.
    pub fn new(purpose: &str) -> Self {
        let mut framed = Self(Sha256::new());
        framed.field(purpose);
        framed
    }

    pub fn field(&mut self, bytes: impl AsRef<[u8]>) -> &mut Self {
        self.number(bytes.as_ref().len() as u64).0.update(bytes);
        self
    }

    pub fn number(&mut self, number: u64) -> &mut Self {
        self.0.update(number.to_be_bytes());
        self
    }

    /// 64 lowercase hex digits.
    pub fn hex(&mut self) -> String {
        hex::encode(self.0.finalize_reset())
    }
}

/// Lowercase hex digits for a name that must not repeat. Not for secrets.
pub fn random_hex(digits: usize) -> String {
    let keys = RandomState::new();
    let mut name: String =
        (0..digits.div_ceil(16)).map(|block| format!("{:016x}", keys.hash_one(block))).collect();
    name.truncate(digits);
    name
}

pub fn is_lower_hex(text: &str, digits: usize) -> bool {
    text.len() == digits && text.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f'))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn moving_a_field_boundary_changes_the_digest() {
        let mut random = fastrand::Rng::with_seed(2);
        for _ in 0..500 {
            let bytes: Vec<u8> = (0..random.usize(1..40)).map(|_| random.u8(..2)).collect();
            let digest = |at| Framed::new("test").field(&bytes[..at]).field(&bytes[at..]).hex();
            let (a, b) = (random.usize(..=bytes.len()), random.usize(..=bytes.len()));
            assert_eq!(digest(a) == digest(b), a == b);
        }
    }

    #[test]
    fn random_names_differ() {
        assert!(is_lower_hex(&random_hex(18), 18));
        assert_ne!(random_hex(18), random_hex(18));
    }
}
