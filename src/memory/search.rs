//! Finds the entries that hold every one of some words, in any letter case.

use memchr::memmem::Finder;

use super::entry::{LINE_FEED, Line};
use super::index::{Index, title};
use super::{Error, Snapshot};
use crate::Result;

/// How much of the line before a match is shown.
const LEAD_BYTES: usize = 20;

pub struct Query {
    words: Vec<Finder<'static>>,
    /// The small form of each two-byte character, when a word has letters past ASCII.
    small: Option<Vec<[u8; 2]>>,
}

/// The small letter, where that has the same length, so that places in folded text hold for the original.
fn fold_char(c: char) -> char {
    // By way of the capital, so that both forms of sigma meet.
    let mut capitals = c.to_uppercase();
    let capital = capitals.next().filter(|_| capitals.len() == 0).unwrap_or(c);
    capital.to_lowercase().next().filter(|small| small.len_utf8() == c.len_utf8()).unwrap_or(c)
}

impl Query {
    pub fn new(text: &str) -> Result<Self, Error> {
        let fold_pair = |code| {
            let mut pair = [0; 2];
            char::from_u32(code).map(|c| fold_char(c).encode_utf8(&mut pair).len());
            pair
        };
        let has_case = |c: char| !c.is_ascii() && (c.is_lowercase() || c.is_uppercase());
        let small = text.contains(has_case).then(|| (0..0x800).map(fold_pair).collect());
        let mut query = Self { words: Vec::new(), small };
        for word in text.split_whitespace() {
            let mut word = word.as_bytes().to_vec();
            query.fold(&mut word);
            query.words.push(Finder::new(&word).into_owned());
        }
        if query.words.is_empty() { Err(Error::NoWords) } else { Ok(query) }
    }

    fn fold(&self, bytes: &mut [u8]) {
        bytes.make_ascii_lowercase();
        let Some(small) = self.small.as_ref().filter(|_| !bytes.is_ascii()) else { return };
        let mut at = 0;
        while at < bytes.len() {
            at += match &mut bytes[at..] {
                [first @ 0xc2..=0xdf, second, ..] => {
                    [*first, *second] = small[usize::from(*first & 0x1f) << 6 | usize::from(*second & 0x3f)];
                    2
                }
                // The longer characters with a case, such as Vietnamese ones, start with these bytes.
                rest @ [0xe1 | 0xe2 | 0xea | 0xef, _, _, ..] => {
                    let c = str::from_utf8(&rest[..3]).ok().and_then(|text| text.chars().next());
                    c.map_or(1, |c| fold_char(c).encode_utf8(rest).len())
                }
                _ => 1,
            };
        }
    }

    /// The `most` most important matches, each with the text around the first word as its title.
    pub fn find(&self, snapshot: &Snapshot, most: usize) -> Result<Index> {
        let mut folded = Vec::new();
        let matches = |line: &Line<'_>| {
            folded.clear();
            folded.extend_from_slice(line.searchable);
            self.fold(&mut folded);
            let (first, others) = self.words.split_first()?;
            first.find(&folded).filter(|_| others.iter().all(|word| word.find(&folded).is_some()))
        };
        Index::select(snapshot, most, matches, |line, at| {
            excerpt(line.text, at.saturating_sub(line.key.len() + 1))
        })
    }
}

fn excerpt(text: &[u8], at: usize) -> String {
    let line_start = memchr::memrchr(LINE_FEED, &text[..at]).map_or(0, |feed| feed + 1);
    let is_char_start = |place: &usize| !matches!(text[*place], 0x80..=0xbf);
    match at.checked_sub(LEAD_BYTES).filter(|lead| *lead > line_start) {
        Some(lead) => format!("…{}", title(&text[(lead..at).find(is_char_start).unwrap_or(at)..])),
        None => title(&text[line_start..]),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn folding_agrees_with_the_standard_library() {
        let mut random = fastrand::Rng::with_seed(9);
        let alphabet: Vec<char> = "aZéÉжЖΩωẠạ界ＡÿŸ😀-".chars().collect();
        let query = Query::new("é").unwrap();
        for _ in 0..2000 {
            let text: String = (0..random.usize(..12)).map(|_| random.choice(&alphabet).unwrap()).collect();
            let mut folded = text.clone().into_bytes();
            query.fold(&mut folded);
            assert_eq!(folded, text.to_lowercase().as_bytes());
            query.fold(&mut (0..12).map(|_| random.u8(0x7f..)).collect::<Vec<_>>());
        }
    }
}
