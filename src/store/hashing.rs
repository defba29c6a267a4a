//! BLAKE3 of many files on every core. A large file is cut into subtrees, so one file uses them all.
//!
//! It reads instead of mapping: a mapped file that shrinks kills the process, and counts as memory.

use blake3::hazmat::{self, ChainingValue, HasherExt, Mode};

use crate::disk::File;
use crate::{Result, interrupt, parallel};

/// A power of two, as BLAKE3's subtrees must be.
const PIECE_BYTES: u64 = 2 << 20;
/// Small enough to stay in a core's cache between the read and the hash.
const READ_BYTES: usize = 128 << 10;
const MOST_THREADS: usize = 8;

/// Hashes the first `size` bytes of each file.
pub fn hash_files(files: &[(&File, u64)]) -> Result<Vec<[u8; 32]>> {
    let piece_count = |size: u64| size.div_ceil(PIECE_BYTES).max(1);
    let pieces = files.iter().flat_map(|&(file, size)| (0..piece_count(size)).map(move |n| (file, size, n)));
    let total: u64 = files.iter().map(|(_, size)| size).sum();
    let threads = if total < PIECE_BYTES { 1 } else { parallel::cores().min(MOST_THREADS) };
    let hashed = parallel::map(pieces.collect(), threads, |(file, size, n)| hash_piece(file, size, n));
    let mut hashed = hashed.into_iter();
    let combine = |&(_, size): &(&File, u64)| {
        let pieces = hashed.by_ref().take(piece_count(size) as usize).collect::<Result<Vec<_>>>()?;
        Ok(merge(&pieces, true))
    };
    files.iter().map(combine).collect()
}

/// A file's only piece gives its hash; any other gives a chaining value.
fn hash_piece(file: &File, size: u64, index: u64) -> Result<[u8; 32]> {
    interrupt::check()?;
    let start = index * PIECE_BYTES;
    let end = size.min(start + PIECE_BYTES);
    let mut hasher = blake3::Hasher::new();
    hasher.set_input_offset(start);
    let mut buffer = vec![0; READ_BYTES.min((end - start) as usize)];
    for offset in (start..end).step_by(READ_BYTES) {
        let buffer = &mut buffer[..READ_BYTES.min((end - offset) as usize)];
        if file.read_at(buffer, offset)? < buffer.len() {
            // The file has shrunk, and this matches no receipt.
            return Ok([0; 32]);
        }
        hasher.update(buffer);
    }
    Ok(if size <= PIECE_BYTES { hasher.finalize().into() } else { hasher.finalize_non_root() })
}

fn merge(pieces: &[ChainingValue], is_root: bool) -> [u8; 32] {
    if let [only] = pieces {
        return *only;
    }
    let (left, right) = pieces.split_at(pieces.len().next_power_of_two() / 2);
    let (left, right) = (merge(left, false), merge(right, false));
    if is_root {
        hazmat::merge_subtrees_root(&left, &right, Mode::Hash).into()
    } else {
        hazmat::merge_subtrees_non_root(&left, &right, Mode::Hash)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::disk::Dir;

    #[test]
    fn pieces_give_the_plain_hash_at_every_size() {
        let mut random = fastrand::Rng::with_seed(8);
        let mut content = vec![0; 7 * PIECE_BYTES as usize + 1];
        blake3::Hasher::new().finalize_xof().fill(&mut content);
        let folder = tempfile::tempdir().unwrap();
        let file = Dir::open(folder.path()).unwrap().create_file("content").unwrap();
        file.write(&content).unwrap();

        let edges = (0..=7)
            .flat_map(|n: u64| [(n * PIECE_BYTES).saturating_sub(1), n * PIECE_BYTES, n * PIECE_BYTES + 1]);
        let sizes = edges.chain((0..10).map(|_| random.u64(..7 * PIECE_BYTES)));
        let files: Vec<_> = sizes.map(|size| (&file, size)).collect();
        for (hash, (_, size)) in hash_files(&files).unwrap().iter().zip(&files) {
            assert_eq!(hash, blake3::hash(&content[..*size as usize]).as_bytes(), "size {size}");
        }
    }
}
