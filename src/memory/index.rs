//! What an agent is shown unasked: keys and short titles, never bodies.
//!
//! Stored text may have come from anywhere, and may read like an order. So a title is short, is one
//! quoted line, and has its invisible characters replaced.

use std::collections::BinaryHeap;

use serde::Serialize;

use super::entry::{LINE_FEED, Line, decode};
use super::log::Found;
use super::{Importance, Kind, Snapshot};
use crate::Result;

const TITLE_CHARS: usize = 60;
/// No row costs fewer tokens, which bounds how many can fit in a budget.
const CHEAPEST_ROW: usize = 8;

/// Lower is more important.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Rank {
    importance: Importance,
    is_finished_task: bool,
    kind: Kind,
    /// How many matches are newer.
    age: usize,
}

#[derive(Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Row {
    #[serde(skip)]
    rank: Rank,
    pub kind: Kind,
    pub key: String,
    pub title: String,
}

#[derive(Debug, Default)]
pub struct Index {
    /// The most important first.
    pub rows: Vec<Row>,
    /// How many there are, shown or not.
    pub total: usize,
    /// The bytes of the log that a compaction would free.
    outdated: u64,
    current: u64,
}

impl Row {
    pub fn line(&self) -> String {
        format!("{} {} {}", self.kind.name(), quoted(&self.key), quoted(&self.title))
    }
}

/// Text that cannot leave its quotes or its line, and hides nothing.
pub fn quoted(text: &str) -> String {
    let mut quoted = String::from('"');
    for c in text.chars() {
        if matches!(c, '"' | '\\') || is_hidden(c) {
            quoted.extend(c.escape_default());
        } else {
            quoted.push(c);
        }
    }
    quoted + "\""
}

/// The start of the first line that has any text.
pub(super) fn title(text: &[u8]) -> String {
    let text = text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(text);
    let first = text.split(|&byte| byte == LINE_FEED).map(<[u8]>::trim_ascii).find(|line| !line.is_empty());
    let first = first.unwrap_or_default();
    let start = decode(&first[..first.len().min(TITLE_CHARS * 4 + 1)]);
    let mut title = String::new();
    for c in start.chars().take(TITLE_CHARS) {
        match c {
            _ if c.is_whitespace() => title.push(' '),
            _ if is_hidden(c) => title.push('\u{fffd}'),
            _ => title.push(c),
        }
    }
    title.extend(start.chars().nth(TITLE_CHARS).map(|_| '…'));
    title
}

/// Whether a person would not see it, though a model reads it. Accents and vowel signs are seen.
fn is_hidden(c: char) -> bool {
    let is_printable = || c.is_ascii() || c.is_alphanumeric() || format!("a{c}").escape_debug().eq(['a', c]);
    c.is_control() || c >= '\u{e0000}' || !is_printable()
}

/// An estimate that errs high, as no model's tokenizer is at hand: three letters or spaces make a token,
/// and so does each other byte.
pub fn tokens(text: &str) -> usize {
    let cheap = text.bytes().filter(|byte| byte.is_ascii_lowercase() || *byte == b' ').count();
    cheap.div_ceil(3) + text.len() - cheap
}

impl Index {
    /// The best `most` of the entries that `matches` accepts. `describe` gives a title from what it returned.
    pub(super) fn select<T>(
        snapshot: &Snapshot,
        most: usize,
        mut matches: impl FnMut(&Line<'_>) -> Option<T>,
        describe: impl Fn(&Line<'_>, T) -> String,
    ) -> Result<Self> {
        let (mut best, mut total, mut current) = (BinaryHeap::<Row>::new(), 0, 0);
        snapshot.scan(|found, place| {
            let Found::Current(line) = found else { return };
            current += place.end - place.start;
            let Some(matched) = matches(&line) else { return };
            let Line { importance, kind, .. } = line;
            let rank = Rank { importance, is_finished_task: line.is_finished_task(), kind, age: total };
            total += 1;
            if best.len() < most || best.peek().is_some_and(|worst| rank < worst.rank) {
                best.push(Row { rank, kind, key: decode(line.key), title: describe(&line, matched) });
            }
            if best.len() > most {
                best.pop();
            }
        })?;
        Ok(Self { rows: best.into_sorted_vec(), total, outdated: snapshot.end - current, current })
    }

    /// As many rows as fit in `budget` tokens, at the `cost` of each as it will be shown.
    pub fn within(snapshot: &Snapshot, budget: usize, cost: impl Fn(&Row) -> usize) -> Result<Self> {
        let mut index =
            Self::select(snapshot, budget / CHEAPEST_ROW, |_| Some(()), |line, ()| title(line.text))?;
        let mut spent = 0;
        index.rows.retain(|row| {
            spent += cost(row);
            spent <= budget
        });
        Ok(index)
    }

    pub fn is_mostly_outdated(&self) -> bool {
        self.outdated > self.current.max(1 << 20)
    }
}
