//! Extraction, as three threads: read and hash again; inflate; check, write and hash the tree.

use std::io::Read;

use flate2::CrcReader;

use super::error::Stop;
use super::gzip::{Trailer, inflate};
use super::pipe::{PipeWriter, pipe};
use super::verified::CHUNK_BYTES;
use super::walk::{Member, fill, walk};
use super::{Error, Flaw, Tree, TreeWriter, VerifiedArchive};
use crate::disk::Dir;
use crate::parallel::Background;
use crate::{Result, interrupt, parallel};

/// An archive that passes either mark is read through once without writing, so that one which
/// breaks a limit later is refused before it fills the disk. Real packages pass neither.
const SURVEY_NAMES: u64 = 8192;
const SURVEY_RATIO: u64 = 20;
const SURVEY_FLOOR_BYTES: u64 = 256 << 20;

impl VerifiedArchive {
    /// Fills the empty folder `into`. `entry_point` becomes executable whatever its mode was.
    /// The archive is closed in the background: freeing a download's pages outlasts the last syncs.
    pub fn extract(self, into: &Dir, entry_point: &str) -> Result<(Tree, Background<()>)> {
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
        let closing = Background::start(move || drop(self))?;
        Ok((tree.finish()?, closing))
    }

    /// What `visit` made of the members counts only if this returns `Ok`.
    fn each_member(&self, visit: impl FnMut(Member, &mut dyn Read) -> Result<(), Stop>) -> Result<()> {
        std::thread::scope(|scope| {
            let ((to_inflater, compressed), (to_walker, plain)) = (pipe(), pipe());
            let reader = parallel::spawn(scope, move || self.read_into(&to_inflater))?;
            let inflater = parallel::spawn(scope, move || inflate(compressed, to_walker))?;
            let mut plain = CrcReader::new(plain);
            let summed = walk(&mut plain, visit).map(|()| Trailer::from(plain.crc()));
            drop(plain);
            let stated = parallel::join(inflater);
            let walked =
                summed.and_then(|sum| if stated? == Some(sum) { Ok(()) } else { Err(Flaw::Trailer.into()) });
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
