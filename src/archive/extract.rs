//! Extraction, as three threads: read and hash again; inflate; check, write and hash the tree.

use std::io::Read;

use flate2::bufread::GzDecoder;

use super::error::Stop;
use super::pipe::{PipeReader, PipeWriter, pipe};
use super::verified::CHUNK_BYTES;
use super::walk::{Member, fill, only_zeros, walk};
use super::{Error, Flaw, Tree, TreeWriter, VerifiedArchive};
use crate::disk::Dir;
use crate::{Result, interrupt, parallel};

/// An archive that passes either mark is read through once without writing, so that one which
/// breaks a limit later is refused before it fills the disk. Real packages pass neither.
const SURVEY_NAMES: u64 = 8192;
const SURVEY_RATIO: u64 = 20;
const SURVEY_FLOOR_BYTES: u64 = 256 << 20;

impl VerifiedArchive {
    /// Fills the empty folder `into`. `entry_point` becomes executable whatever its mode was.
    pub fn extract(self, into: &Dir, entry_point: &str) -> Result<Tree> {
        let (mut tree, mut buffer) = (TreeWriter::new(into), vec![0; CHUNK_BYTES]);
        let (mut bytes, mut surveyed) = (0, false);
        let plausible_bytes = SURVEY_FLOOR_BYTES.max(self.size() * SURVEY_RATIO);
        self.each_member(|member, content| {
            bytes += member.size;
            if !surveyed && (member.names_so_far > SURVEY_NAMES || bytes > plausible_bytes) {
                surveyed = true;
                self.each_member(|member, content| each_chunk(&member, content, &mut buffer, |_| Ok(())))?;
            }
            if member.is_folder {
                tree.folder(&member.path)?;
                return Ok(());
            }
            let mut file =
                tree.begin(member.path.clone(), member.executable || member.path == entry_point)?;
            each_chunk(&member, content, &mut buffer, |chunk| file.write(chunk))?;
            if tree.end(file)? { Ok(()) } else { Err(Flaw::Duplicate { member: member.path }.into()) }
        })?;
        std::thread::scope(|scope| {
            // Freeing a download's pages takes as long as the last syncs.
            parallel::spawn(scope, move || drop(self))?;
            tree.finish()
        })
    }

    /// What `visit` made of the members counts only if this returns `Ok`.
    fn each_member(&self, visit: impl FnMut(Member, &mut dyn Read) -> Result<(), Stop>) -> Result<()> {
        std::thread::scope(|scope| {
            let ((to_inflater, compressed), (to_walker, plain)) = (pipe(), pipe());
            let reader = parallel::spawn(scope, move || self.read_into(&to_inflater))?;
            let inflater = parallel::spawn(scope, move || inflate(compressed, to_walker))?;
            let walked = walk(plain, visit).and(parallel::join(inflater));
            // Changed bytes are the better diagnosis of anything else that went wrong.
            parallel::join(reader)?;
            walked.map_err(|stop| match stop {
                Stop::Flaw(flaw) => Error::Refused { archive: self.name.clone(), flaw }.into(),
                Stop::Failure(error) => error,
            })
        })
    }

    /// It hashes on to the end after the pipe's reader has gone.
    fn read_into(&self, pipe: &PipeWriter) -> Result<()> {
        self.read_verified(|bytes| {
            pipe.send(bytes);
            Ok(())
        })
    }
}

/// The slowest step of an install, so its thread does nothing else. The pipe's reader hears of bad data.
fn inflate(compressed: PipeReader, plain: PipeWriter) -> Result<(), Stop> {
    let mut decoder = GzDecoder::new(compressed);
    if plain.pour(&mut decoder) { only_zeros(decoder.into_inner(), "gzip data", 0) } else { Ok(()) }
}

fn each_chunk(
    member: &Member,
    content: &mut dyn Read,
    buffer: &mut [u8],
    mut consume: impl FnMut(&[u8]) -> Result<()>,
) -> Result<(), Stop> {
    let mut left = member.size;
    while left > 0 {
        interrupt::check()?;
        let count = left.min(buffer.len() as u64) as usize;
        fill(content, &mut buffer[..count], &member.path)?;
        consume(&buffer[..count])?;
        left -= count as u64;
    }
    Ok(())
}
