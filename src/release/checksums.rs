//! Checksum lists as `sha256sum` writes them: the record beside an archive, and the manifest inside it.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use sha2::Digest;

use crate::disk::File;
use crate::{Result, interrupt};

pub const SIZE_LIMIT: u64 = 1 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Sha256(#[serde(with = "hex")] pub [u8; 32]);

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum Mistake {
    #[error("line {0} is not a SHA-256 followed by a name")]
    Line(usize),
    #[error("it has more than one record for `{0}`")]
    Doubled(String),
    #[error("it has {0} records, where exactly one belongs")]
    Count(usize),
    #[error("its record is for `{0}`")]
    Misnamed(String),
}

impl Sha256 {
    pub fn of(bytes: &[u8]) -> Self {
        Self(sha2::Sha256::digest(bytes).into())
    }

    pub fn of_file(file: &File) -> Result<Self> {
        let (mut hasher, mut buffer, mut offset) = (sha2::Sha256::new(), vec![0; 256 << 10], 0);
        loop {
            interrupt::check()?;
            match file.read_at(&mut buffer, offset)? {
                0 => return Ok(Self(hasher.finalize().into())),
                count => {
                    hasher.update(&buffer[..count]);
                    offset += count as u64;
                }
            }
        }
    }

    pub fn record(self, name: &str) -> String {
        format!("{}  {name}\n", hex::encode(self.0))
    }
}

pub fn parse(bytes: &[u8]) -> Result<BTreeMap<String, Sha256>, Mistake> {
    let (text, mut records) = (String::from_utf8_lossy(bytes), BTreeMap::new());
    let lines = text.trim_start_matches('\u{feff}').lines().map(str::trim).zip(1..);
    for (line, number) in lines.filter(|(line, _)| !line.is_empty()) {
        let (digest, name) = line.split_once([' ', '\t']).ok_or(Mistake::Line(number))?;
        let digest = hex::FromHex::from_hex(digest).map_err(|_| Mistake::Line(number))?;
        // A star marks binary mode.
        let name = name.trim_start().trim_start_matches('*').trim_start_matches("./");
        if records.insert(name.to_owned(), Sha256(digest)).is_some() {
            return Err(Mistake::Doubled(name.into()));
        }
    }
    Ok(records)
}

/// The digest in a list that must have one record, for `name`.
pub fn only(bytes: &[u8], name: &str) -> Result<Sha256, Mistake> {
    match Vec::from_iter(parse(bytes)?).as_slice() {
        [(named, digest)] if named == name => Ok(*digest),
        [(named, _)] => Err(Mistake::Misnamed(named.clone())),
        records => Err(Mistake::Count(records.len())),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_record_reads_the_same_however_it_was_saved_and_no_cut_of_it_passes() {
        let mut random = fastrand::Rng::with_seed(11);
        for _ in 0..500 {
            let digest = Sha256::of(&random.u64(..).to_le_bytes());
            let hex = hex::encode(digest.0);
            let hex = if random.bool() { hex.to_uppercase() } else { hex };
            let [start, gap, end] = [["", "\u{feff}", "\n"], ["  ", " *", "\t./"], ["", "\n", "\r\n\r\n"]]
                .map(|of| of[random.usize(..3)]);
            let record = format!("{start}{hex}{gap}a.tar.gz");
            assert_eq!(only(format!("{record}{end}").as_bytes(), "a.tar.gz"), Ok(digest));
            assert!(only(&record.as_bytes()[..random.usize(..record.len())], "a.tar.gz").is_err());
            assert!(only(format!("{record}\n{}", digest.record("a.tar.gz")).as_bytes(), "a.tar.gz").is_err());
        }
    }
}
