//! SHA-512 that is several times as fast the second time it sees the same bytes.
//!
//! One pass is a chain, each block waiting for the last. So the first pass notes the chain's state
//! at waypoints, and a later pass hashes eight stretches side by side, each from its waypoint. That
//! result is used only if every stretch ends in the state that the next began with. So every block
//! is hashed again, and the digest is that of the bytes given, whatever the waypoints say.

mod lanes;

use lanes::LANES;
use sha2::Digest;
use sha2::digest::common::hazmat::SerializableState;

type State = [u64; 8];

const BLOCK_BYTES: usize = 128;
const STRETCH_BYTES: usize = 32 << 10;
/// Updates that are multiples of this are the fast ones.
pub const LEAP_BYTES: usize = LANES * STRETCH_BYTES;

#[derive(Default)]
pub struct Sha512 {
    chain: sha2::Sha512,
    hashed: usize,
    /// The state at the end of each stretch.
    waypoints: Vec<State>,
}

impl Sha512 {
    pub fn restarted(&self) -> Self {
        Self { waypoints: self.waypoints.clone(), ..Self::default() }
    }

    pub fn update(&mut self, mut bytes: &[u8]) {
        while let Some(chain) = self.leap(bytes) {
            (self.chain, self.hashed, bytes) = (chain, self.hashed + LEAP_BYTES, &bytes[LEAP_BYTES..]);
        }
        while !bytes.is_empty() {
            let (now, later) = bytes.split_at(bytes.len().min(STRETCH_BYTES - self.hashed % STRETCH_BYTES));
            self.chain.update(now);
            (bytes, self.hashed) = (later, self.hashed + now.len());
            if self.hashed == (self.waypoints.len() + 1) * STRETCH_BYTES {
                self.waypoints.push(state_of(&self.chain));
            }
        }
    }

    pub fn digest(&self) -> [u8; 64] {
        self.chain.clone().finalize().into()
    }

    /// The chain after the first eight stretches of `bytes`, if the waypoints hold for them.
    fn leap(&self, bytes: &[u8]) -> Option<sha2::Sha512> {
        // Unoptimised, the lanes take seconds for a real archive. Its start is enough for the tests.
        if cfg!(debug_assertions) && self.hashed > LEAP_BYTES {
            return None;
        }
        let bytes = bytes.get(..LEAP_BYTES).filter(|_| self.hashed.is_multiple_of(STRETCH_BYTES))?;
        let ends = self.waypoints.get(self.hashed / STRETCH_BYTES..)?.first_chunk::<LANES>()?;
        let mut starts = [state_of(&self.chain); LANES];
        starts[1..].copy_from_slice(&ends[..LANES - 1]);
        let reached = lanes::compress(starts, bytes.as_chunks().0).filter(|reached| reached == ends)?;
        chain_at(reached[LANES - 1], (self.hashed + LEAP_BYTES) / BLOCK_BYTES)
    }
}

/// The crate serialises the state's words, the count of blocks and then its buffer, little-endian.
fn state_of(chain: &sha2::Sha512) -> State {
    let serialised = chain.serialize();
    std::array::from_fn(|word| u64::from_le_bytes(serialised.as_chunks().0[word]))
}

fn chain_at(state: State, blocks: usize) -> Option<sha2::Sha512> {
    let mut serialised = sha2::Sha512::new().serialize();
    for (bytes, word) in serialised.as_chunks_mut().0.iter_mut().zip(state.iter().chain([&(blocks as u64)])) {
        *bytes = word.to_le_bytes();
    }
    sha2::Sha512::deserialize(&serialised).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn noise(random: &mut fastrand::Rng, size: usize) -> Vec<u8> {
        let mut bytes = vec![0; size];
        random.fill(&mut bytes);
        bytes
    }

    fn hash(mut hasher: Sha512, bytes: &[u8], step: usize) -> Sha512 {
        bytes.chunks(step).for_each(|chunk| hasher.update(chunk));
        assert_eq!(hasher.digest(), sha2::Sha512::digest(bytes).as_slice());
        hasher
    }

    #[test]
    fn both_passes_give_the_plain_digest_at_every_size() {
        let mut random = fastrand::Rng::with_seed(12);
        let sizes = [0, 1, STRETCH_BYTES, LEAP_BYTES - 1, LEAP_BYTES, LEAP_BYTES + 1, 3 * LEAP_BYTES + 111];
        for size in sizes {
            let bytes = noise(&mut random, size);
            let first = hash(Sha512::default(), &bytes, random.usize(1..2 * LEAP_BYTES));
            hash(first.restarted(), &bytes, 2 * LEAP_BYTES);
            hash(first.restarted(), &bytes, random.usize(1..2 * LEAP_BYTES));
        }
    }

    #[test]
    fn changed_bytes_and_false_waypoints_still_give_the_digest_of_what_was_read() {
        let mut random = fastrand::Rng::with_seed(13);
        let bytes = noise(&mut random, 2 * LEAP_BYTES);
        let first = hash(Sha512::default(), &bytes, LEAP_BYTES);
        for stretch in 0..2 * LANES {
            let mut changed = bytes.clone();
            changed[stretch * STRETCH_BYTES + random.usize(..STRETCH_BYTES)] ^= 1 << random.u8(..8);
            hash(first.restarted(), &changed, LEAP_BYTES);
            let mut misled = first.restarted();
            misled.waypoints[stretch][random.usize(..8)] ^= 1;
            hash(misled, &bytes, LEAP_BYTES);
        }
    }

    #[test]
    fn the_second_pass_leaps_wherever_the_processor_has_lanes() {
        let bytes = noise(&mut fastrand::Rng::with_seed(14), LEAP_BYTES);
        let has_lanes = lanes::compress([[0; 8]; LANES], &[]).is_some();
        assert_eq!(hash(Sha512::default(), &bytes, 1000).restarted().leap(&bytes).is_some(), has_lanes);
    }
}
