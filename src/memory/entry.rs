//! One entry, and its line in the log: six fields with tabs between them.
//!
//! ```text
//! CRC-32 of the rest, in 8 hex digits | seconds since 1970 | kind | importance | key | text
//! ```
//!
//! A line feed in the text is stored as the byte 0xFF, which UTF-8 never uses. So nothing needs escaping,
//! and a search can run over the stored bytes.

use clap::ValueEnum;
use serde::Serialize;

use super::Error;
use crate::digest::random_hex;

pub const TEXT_BYTES: usize = 64 << 10;
pub const KEY_BYTES: usize = 256;
pub const LINE_FEED: u8 = 0xff;
const CHECK_DIGITS: usize = 8;

/// Each kind has keys of its own. In the order that the index shows them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    Handoff,
    Progress,
    Checkpoint,
    Discovery,
}

/// The most important comes first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Importance {
    Critical,
    High,
    Normal,
    Low,
}

impl Kind {
    pub fn name(self) -> &'static str {
        ["handoff", "progress", "checkpoint", "discovery"][self as usize]
    }
}

impl Importance {
    pub fn name(self) -> &'static str {
        ["critical", "high", "normal", "low"][self as usize]
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Entry {
    pub kind: Kind,
    pub key: String,
    pub importance: Importance,
    /// Seconds since 1970.
    pub time: u64,
    pub value: String,
}

impl Entry {
    pub fn new(kind: Kind, key: String, value: String, importance: Importance) -> Result<Self, Error> {
        if !(1..=KEY_BYTES).contains(&key.len()) || key.contains(char::is_control) {
            return Err(Error::Key);
        }
        if value.len() > TEXT_BYTES {
            return Err(Error::TooLarge);
        }
        if matches!(kind, Kind::Discovery | Kind::Handoff) && value.trim().is_empty() {
            return Err(Error::Empty);
        }
        Ok(Self { kind, key, importance, time: crate::record::now(), value })
    }

    /// A discovery gets a key of its own, and is never replaced.
    pub fn discovery(text: String, importance: Importance) -> Result<Self, Error> {
        Self::new(Kind::Discovery, format!("d-{}", random_hex(12)), text, importance)
    }

    pub fn encode(&self) -> Vec<u8> {
        let fields =
            format!("\t{}\t{}\t{}\t{}\t", self.time, self.kind.name(), self.importance.name(), self.key);
        let text = self.value.bytes().map(|byte| if byte == b'\n' { LINE_FEED } else { byte });
        let rest: Vec<u8> = fields.bytes().chain(text).collect();
        [format!("{:08x}", crc32fast::hash(&rest)).as_bytes(), &rest, b"\n"].concat()
    }
}

/// The text of a progress entry: `3/10`, and the note if there is one.
pub fn progress_text(fraction: &str, note: Option<String>) -> Result<String, Error> {
    let number = |text: &str| text.trim().parse::<u64>().ok();
    let numbers = fraction.split_once('/').and_then(|(done, total)| number(done).zip(number(total)));
    let (done, total) = numbers.filter(|(done, total)| done <= total).ok_or(Error::Progress)?;
    Ok(format!("{done}/{total}{}", note.map(|note| format!(" {note}")).unwrap_or_default()))
}

/// A line of the log whose checksum holds.
#[derive(Clone, Copy, Debug)]
pub struct Line<'a> {
    pub kind: Kind,
    pub importance: Importance,
    pub key: &'a [u8],
    pub text: &'a [u8],
    /// The key, a tab and the text.
    pub searchable: &'a [u8],
    time: &'a [u8],
}

fn field(bytes: &[u8]) -> Option<(&[u8], &[u8])> {
    let end = bytes.iter().position(|&byte| byte == b'\t')?;
    Some((&bytes[..end], &bytes[end + 1..]))
}

/// Stored bytes as text.
pub fn decode(stored: &[u8]) -> String {
    let bytes: Vec<u8> = stored.iter().map(|&byte| if byte == LINE_FEED { b'\n' } else { byte }).collect();
    String::from_utf8_lossy(&bytes).into()
}

impl<'a> Line<'a> {
    /// `line` is without its line feed.
    pub fn parse(line: &'a [u8]) -> Option<Self> {
        let (digits, rest) = line.split_at_checked(CHECK_DIGITS)?;
        let mut check = [0; CHECK_DIGITS / 2];
        hex::decode_to_slice(digits, &mut check).ok()?;
        if u32::from_be_bytes(check) != crc32fast::hash(rest) {
            return None;
        }
        let (time, rest) = field(rest.strip_prefix(b"\t")?)?;
        let (kind, rest) = field(rest)?;
        let (importance, searchable) = field(rest)?;
        let (key, text) = field(searchable)?;
        let kind = *Kind::value_variants().iter().find(|known| known.name().as_bytes() == kind)?;
        let importance =
            *Importance::value_variants().iter().find(|known| known.name().as_bytes() == importance)?;
        Some(Self { kind, importance, key, text, searchable, time })
    }

    pub fn time(&self) -> u64 {
        str::from_utf8(self.time).ok().and_then(|time| time.parse().ok()).unwrap_or_default()
    }

    pub fn is_finished_task(&self) -> bool {
        let mut numbers = self.text.split(|byte| b"/ ".contains(byte));
        self.kind == Kind::Progress && numbers.next() == numbers.next()
    }

    pub fn to_entry(self) -> Entry {
        let Self { kind, importance, .. } = self;
        Entry { kind, key: decode(self.key), importance, time: self.time(), value: decode(self.text) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_text_comes_back_and_any_changed_byte_is_noticed() {
        let mut random = fastrand::Rng::with_seed(8);
        let alphabet: Vec<char> = "a\t\n\r\0\\ÿ/ 界\u{feff}".chars().collect();
        for _ in 0..2000 {
            let value = (0..random.usize(..30)).map(|_| random.choice(&alphabet).unwrap()).collect();
            let entry = Entry::new(Kind::Checkpoint, "k ÿ/..".into(), value, Importance::High).unwrap();
            let mut line = entry.encode();
            assert_eq!(line.pop(), Some(b'\n'));
            assert!(!line.contains(&b'\n'));
            assert_eq!(Line::parse(&line).unwrap().to_entry(), entry);
            assert!(Line::parse(&line[..random.usize(..line.len())]).is_none());
            let at = random.usize(CHECK_DIGITS..line.len());
            line[at] ^= random.u8(1..);
            assert!(Line::parse(&line).is_none());
        }
    }
}
