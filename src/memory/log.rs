//! Appends to a session's log, and reads it from the newest line back, a piece at a time.
//!
//! Bytes before the last line feed never change, so a reader needs the lock only to find that place.

use std::cell::Cell;
use std::collections::HashSet;
use std::ops::{ControlFlow, Range};

use super::entry::Line;
use super::session::{Locked, lock};
use super::{Entry, Error, Kind, Session};
use crate::Result;
use crate::activity::Activity;
use crate::disk::{self, Access, File};

pub const LOG: &str = "log";
/// Longer than any line that is written.
pub const CHUNK: usize = 128 << 10;

/// The log as it was at one moment.
pub struct Snapshot {
    pub(super) file: File,
    /// Where its last whole line ends.
    pub(super) end: u64,
    damaged: Cell<usize>,
}

pub(super) enum Found<'a> {
    /// The newest line of its key.
    Current(Line<'a>),
    Damaged,
}

/// What follows is a write that was cut short, and so never acknowledged.
pub(super) fn end_of_lines(file: &File) -> disk::Result<u64> {
    let (mut end, mut buffer) = (file.stat()?.size, [0; 4096]);
    while end > 0 {
        let start = end.saturating_sub(buffer.len() as u64);
        let count = file.read_at(&mut buffer[..(end - start) as usize], start)?;
        if let Some(at) = memchr::memrchr(b'\n', &buffer[..count]) {
            return Ok(start + at as u64 + 1);
        }
        end = start;
    }
    Ok(0)
}

impl Session {
    pub(super) fn append(&self, entry: &Entry, _: &Locked, activity: &Activity) -> Result<()> {
        let log = self.dir.open_writable(LOG)?;
        let (stat, end) = (log.stat()?, end_of_lines(&log)?);
        if stat.links > 1 {
            return Err(Error::HardLinked(log.path().into()).into());
        }
        if stat.size > end {
            log.truncate(end)?;
        }
        let write = || {
            log.write_at(&entry.encode(), end)?;
            log.sync()?;
            // A compaction may have died between its rename and its sync.
            Ok(self.dir.sync()?)
        };
        // A failed write is taken back, so that a retry does not store it twice.
        activity.commit(write, || log.truncate(end).and_then(|()| log.sync()).is_ok())
    }

    pub fn snapshot(&self) -> Result<Snapshot> {
        let _locked = lock(&self.dir, Access::Shared)?;
        let file = self.dir.open_file(LOG)?;
        if file.stat()?.links > 1 {
            return Err(Error::HardLinked(file.path().into()).into());
        }
        Ok(Snapshot { end: end_of_lines(&file)?, file, damaged: Cell::new(0) })
    }
}

impl Snapshot {
    /// How many lines the last pass found damaged.
    pub fn damaged(&self) -> usize {
        self.damaged.get()
    }

    /// Gives each line without its line feed, and its place with it. Damage that is longer than any line
    /// comes in pieces.
    fn lines_backwards(&self, mut visit: impl FnMut(&[u8], Range<u64>) -> ControlFlow<()>) -> Result<()> {
        let (mut end, mut buffer) = (self.end, vec![0; CHUNK.min(self.end as usize)]);
        while end > 0 {
            let start = end.saturating_sub(CHUNK as u64);
            let chunk = &mut buffer[..(end - start) as usize];
            let count = self.file.read_at(chunk, start)?;
            chunk[count..].fill(0);
            let mut rest = &*chunk;
            while let Some((_, body)) = rest.split_last() {
                let from = match memchr::memrchr(b'\n', body) {
                    Some(at) => at + 1,
                    None if start == 0 || rest.len() == CHUNK => 0,
                    None => break,
                };
                if visit(&body[from..], start + from as u64..start + rest.len() as u64).is_break() {
                    return Ok(());
                }
                rest = &rest[..from];
            }
            end = start + rest.len() as u64;
        }
        Ok(())
    }

    /// Every line but the outdated ones, the newest first.
    pub(super) fn scan(&self, mut visit: impl FnMut(Found<'_>, Range<u64>)) -> Result<()> {
        let mut seen: [HashSet<Box<[u8]>>; 4] = Default::default();
        self.damaged.set(0);
        self.lines_backwards(|bytes, place| {
            match Line::parse(bytes) {
                Some(line)
                    if line.kind == Kind::Discovery || seen[line.kind as usize].insert(line.key.into()) =>
                {
                    visit(Found::Current(line), place);
                }
                Some(_) => {}
                None => {
                    self.damaged.update(|count| count + 1);
                    visit(Found::Damaged, place);
                }
            }
            ControlFlow::Continue(())
        })
    }

    /// Every current entry, the newest first.
    pub fn each(&self, mut visit: impl FnMut(Entry)) -> Result<()> {
        self.scan(|found, _| {
            if let Found::Current(line) = found {
                visit(line.to_entry());
            }
        })
    }

    /// Without a `kind`, a checkpoint is preferred to another entry with the same key.
    pub fn get(&self, key: &str, kind: Option<Kind>) -> Result<Option<Entry>> {
        let mut best = None;
        self.damaged.set(0);
        self.lines_backwards(|bytes, _| {
            match Line::parse(bytes) {
                Some(line) if line.key != key.as_bytes() => {}
                Some(line) if line.kind == kind.unwrap_or(Kind::Checkpoint) => {
                    best = Some(line.to_entry());
                    return ControlFlow::Break(());
                }
                Some(line) if kind.is_none() && best.is_none() => best = Some(line.to_entry()),
                Some(_) => {}
                None => self.damaged.update(|count| count + 1),
            }
            ControlFlow::Continue(())
        })?;
        Ok(best)
    }
}
