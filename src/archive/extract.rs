//! Extraction, as three threads: read and hash again, inflate and check, write and hash the tree.

use std::io::{self, BufRead, BufReader, Read};
use std::sync::mpsc::{Receiver, Sender, SyncSender, channel, sync_channel};

use super::error::Stop;
use super::verified::CHUNK_BYTES;
use super::walk::{Member, fill, walk};
use super::{Error, Flaw, Tree, TreeWriter, VerifiedArchive};
use crate::disk::{Dir, File};
use crate::{Result, interrupt, parallel};

/// Chunks in flight between two threads. This, not the archive, sets the memory in use.
const QUEUE: usize = 16;

/// An archive that passes either mark is read through once without writing, so that one which
/// breaks a limit later is refused before it fills the disk. Real packages pass neither.
const SURVEY_NAMES: u64 = 8192;
const SURVEY_RATIO: u64 = 20;
const SURVEY_FLOOR_BYTES: u64 = 256 << 20;

enum Piece {
    Member(Member),
    /// A buffer, and how much of it is content.
    Content(Vec<u8>, usize),
}

impl VerifiedArchive {
    /// Fills the empty folder `into`. `entry_point` becomes executable whatever its mode was.
    pub fn extract(&self, into: &Dir, entry_point: &str) -> Result<Tree> {
        std::thread::scope(|scope| {
            let (send_chunk, chunks) = sync_channel(QUEUE);
            let (return_chunk, spare_chunks) = channel::<Vec<u8>>();
            let reader = parallel::spawn(scope, move || {
                self.read_verified(|bytes| {
                    let mut chunk = spare_chunks.try_recv().unwrap_or_default();
                    bytes.clone_into(&mut chunk);
                    // Hash on after the extractor has stopped: changed bytes are the better diagnosis.
                    let _ = send_chunk.send(chunk);
                    Ok(())
                })
            })?;
            let (send_piece, pieces) = sync_channel(QUEUE);
            let (return_buffer, spare_buffers) = channel();
            let writer = parallel::spawn(scope, move || write(pieces, &return_buffer, into, entry_point))?;

            let input = Chunks { chunks, return_chunk, current: Vec::new(), position: 0 };
            let inflated = self.inflate(input, send_piece, &spare_buffers);
            let (read, written) = (parallel::join(reader), parallel::join(writer));
            read?;
            match written.and_then(|writer| inflated.map(|()| writer)) {
                Ok(writer) => writer.finish(),
                Err(Stop::Flaw(flaw)) => Err(Error::Refused { archive: self.name.clone(), flaw }.into()),
                Err(Stop::Failure(error)) => Err(error),
            }
        })
    }

    fn inflate(
        &self,
        input: Chunks,
        pieces: SyncSender<Piece>,
        spare: &Receiver<Vec<u8>>,
    ) -> Result<(), Stop> {
        // The writer has failed when this does, and its error is the one reported.
        let send =
            |piece| pieces.send(piece).map_err(|_| Flaw::from(io::Error::from(io::ErrorKind::BrokenPipe)));
        let (mut bytes, mut surveyed) = (0, false);
        let plausible_bytes = SURVEY_FLOOR_BYTES.max(self.size() * SURVEY_RATIO);
        walk(input, |member, content| {
            bytes += member.size;
            if !surveyed && (member.names_so_far > SURVEY_NAMES || bytes > plausible_bytes) {
                surveyed = true;
                self.survey()?;
            }
            let (path, mut left) = (member.path.clone(), member.size);
            send(Piece::Member(member))?;
            while left > 0 {
                interrupt::check()?;
                let mut buffer = spare.try_recv().unwrap_or_else(|_| vec![0; CHUNK_BYTES]);
                let count = left.min(CHUNK_BYTES as u64) as usize;
                fill(content, &mut buffer[..count], &path)?;
                send(Piece::Content(buffer, count))?;
                left -= count as u64;
            }
            Ok(())
        })
    }

    /// It can only refuse, so its reads need no integrity check of their own.
    fn survey(&self) -> Result<(), Stop> {
        let mut buffer = vec![0; CHUNK_BYTES];
        walk(BufReader::with_capacity(CHUNK_BYTES, FromStart(&self.file, 0)), |_, content| {
            while content.read(&mut buffer).map_err(Flaw::from)? > 0 {
                interrupt::check()?;
            }
            Ok(())
        })
    }
}

fn write<'a>(
    pieces: Receiver<Piece>,
    spare: &Sender<Vec<u8>>,
    into: &'a Dir,
    entry_point: &str,
) -> Result<TreeWriter<'a>, Stop> {
    let mut tree = TreeWriter::new(into);
    'members: while let Ok(Piece::Member(member)) = pieces.recv() {
        if member.is_folder {
            tree.folder(&member.path)?;
            continue;
        }
        let executable = member.executable || member.path == entry_point;
        let (mut file, mut left) = (tree.begin(member.path, executable)?, member.size);
        while left > 0 {
            // The inflater has failed if this does, and its error is the one reported.
            let Ok(Piece::Content(buffer, count)) = pieces.recv() else { break 'members };
            file.write(&buffer[..count])?;
            left -= count as u64;
            let _ = spare.send(buffer);
        }
        let member = file.path().to_owned();
        if !tree.end(file)? {
            return Err(Flaw::Duplicate { member }.into());
        }
    }
    Ok(tree)
}

/// The reader thread's chunks, as a stream.
struct Chunks {
    chunks: Receiver<Vec<u8>>,
    return_chunk: Sender<Vec<u8>>,
    current: Vec<u8>,
    position: usize,
}

impl BufRead for Chunks {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        if self.position == self.current.len()
            && let Ok(next) = self.chunks.recv()
        {
            let _ = self.return_chunk.send(std::mem::replace(&mut self.current, next));
            self.position = 0;
        }
        Ok(&self.current[self.position..])
    }

    fn consume(&mut self, amount: usize) {
        self.position += amount;
    }
}

impl Read for Chunks {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.fill_buf()?.read(buffer)?;
        self.consume(count);
        Ok(count)
    }
}

/// Reads a shared file with a position of its own.
struct FromStart<'a>(&'a File, u64);

impl Read for FromStart<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.0.read_at(buffer, self.1).map_err(io::Error::other)?;
        self.1 += count as u64;
        Ok(count)
    }
}
