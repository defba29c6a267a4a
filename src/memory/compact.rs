//! Rewrites a log without its outdated lines. Writers wait only while the last few are copied.

use std::ops::Range;

use super::log::{CHUNK, Found, LOG, end_of_lines};
use super::session::lock;
use super::{Session, Snapshot};
use crate::Result;
use crate::activity::Activity;
use crate::disk::{self, Access, File, PRIVATE_FILE};

pub const DAMAGED: &str = "damaged";

#[derive(Clone, Copy, Debug, Default)]
pub struct Compacted {
    pub freed_bytes: u64,
    /// Lines that were moved to the file `damaged`.
    pub damaged_lines: usize,
}

/// The places of the lines to keep and of the damaged ones, each in the log's order, neighbours joined.
fn sort_out(snapshot: &Snapshot) -> Result<[Vec<Range<u64>>; 2]> {
    let mut lists: [Vec<Range<u64>>; 2] = Default::default();
    snapshot.scan(|found, place| {
        let list = &mut lists[usize::from(matches!(found, Found::Damaged))];
        match list.last_mut() {
            Some(later) if later.start == place.end => later.start = place.start,
            _ => list.push(place),
        }
    })?;
    lists.iter_mut().for_each(|list| list.reverse());
    Ok(lists)
}

fn length(places: &[Range<u64>]) -> u64 {
    places.iter().map(|place| place.end - place.start).sum()
}

fn copy(from: &File, places: &[Range<u64>], to: &File) -> disk::Result<()> {
    let mut pending = Vec::new();
    for place in places {
        for start in place.clone().step_by(CHUNK) {
            let filled = pending.len();
            pending.resize(filled + CHUNK.min((place.end - start) as usize), 0);
            from.read_at(&mut pending[filled..], start)?;
            if pending.len() >= CHUNK {
                to.write(&pending)?;
                pending.clear();
            }
        }
    }
    to.write(&pending)
}

impl Session {
    pub fn damaged_file(&self) -> std::path::PathBuf {
        self.dir.join(DAMAGED)
    }

    pub fn compact(&self, activity: &Activity) -> Result<Compacted> {
        let first = self.snapshot()?;
        let (original, sorted) = (first.file.stat()?, sort_out(&first)?);
        if length(&sorted[0]) == first.end {
            self.dir.settle()?;
            return Ok(Compacted::default());
        }
        let (mut compacted, mut locked) = (Compacted::default(), None);
        // The draft's own lock keeps compactions apart, so from here on the log is not replaced.
        let fill = |draft: &File| -> Result<()> {
            let latest = self.snapshot()?;
            let (snapshot, [kept, damaged]) = if latest.file.stat()?.same_file(&original) {
                (&first, sorted)
            } else {
                (&latest, sort_out(&latest)?)
            };
            copy(&snapshot.file, &kept, draft)?;
            draft.sync()?;
            if !damaged.is_empty() {
                let aside = self.dir.append_file(DAMAGED)?;
                copy(&snapshot.file, &damaged, &aside)?;
                aside.sync()?;
                self.dir.sync()?;
            }
            compacted =
                Compacted { freed_bytes: snapshot.end - length(&kept), damaged_lines: snapshot.damaged() };
            locked = Some(lock(&self.dir, Access::Exclusive)?);
            let added = snapshot.end..end_of_lines(&snapshot.file)?;
            Ok(copy(&snapshot.file, &[added], draft)?)
        };
        let is_untouched = || self.dir.stat(LOG).is_ok_and(|named| named.same_file(&original));
        activity.commit(|| self.dir.replace_file_with(LOG, PRIVATE_FILE, fill), is_untouched)?;
        drop(locked);
        Ok(compacted)
    }
}
