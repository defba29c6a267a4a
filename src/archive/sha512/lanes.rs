//! SHA-512's compression function (FIPS 180-4, 6.4.2) over eight runs of blocks at once.

#![cfg_attr(not(target_arch = "x86_64"), allow(unused))]

use fearless_simd::prelude::*;
use fearless_simd::{Level, u8x64, u64x8};

use super::State;

pub const LANES: usize = 8;

#[rustfmt::skip]
const ROUND_CONSTANTS: [u64; 80] = [
    0x428a2f98d728ae22, 0x7137449123ef65cd, 0xb5c0fbcfec4d3b2f, 0xe9b5dba58189dbbc, 0x3956c25bf348b538,
    0x59f111f1b605d019, 0x923f82a4af194f9b, 0xab1c5ed5da6d8118, 0xd807aa98a3030242, 0x12835b0145706fbe,
    0x243185be4ee4b28c, 0x550c7dc3d5ffb4e2, 0x72be5d74f27b896f, 0x80deb1fe3b1696b1, 0x9bdc06a725c71235,
    0xc19bf174cf692694, 0xe49b69c19ef14ad2, 0xefbe4786384f25e3, 0x0fc19dc68b8cd5b5, 0x240ca1cc77ac9c65,
    0x2de92c6f592b0275, 0x4a7484aa6ea6e483, 0x5cb0a9dcbd41fbd4, 0x76f988da831153b5, 0x983e5152ee66dfab,
    0xa831c66d2db43210, 0xb00327c898fb213f, 0xbf597fc7beef0ee4, 0xc6e00bf33da88fc2, 0xd5a79147930aa725,
    0x06ca6351e003826f, 0x142929670a0e6e70, 0x27b70a8546d22ffc, 0x2e1b21385c26c926, 0x4d2c6dfc5ac42aed,
    0x53380d139d95b3df, 0x650a73548baf63de, 0x766a0abb3c77b2a8, 0x81c2c92e47edaee6, 0x92722c851482353b,
    0xa2bfe8a14cf10364, 0xa81a664bbc423001, 0xc24b8b70d0f89791, 0xc76c51a30654be30, 0xd192e819d6ef5218,
    0xd69906245565a910, 0xf40e35855771202a, 0x106aa07032bbd1b8, 0x19a4c116b8d2d0c8, 0x1e376c085141ab53,
    0x2748774cdf8eeb99, 0x34b0bcb5e19b48a8, 0x391c0cb3c5c95a63, 0x4ed8aa4ae3418acb, 0x5b9cca4f7763e373,
    0x682e6ff3d6b2b8a3, 0x748f82ee5defb2fc, 0x78a5636f43172f60, 0x84c87814a1f0ab72, 0x8cc702081a6439ec,
    0x90befffa23631e28, 0xa4506cebde82bde9, 0xbef9a3f7b2c67915, 0xc67178f2e372532b, 0xca273eceea26619c,
    0xd186b8c721c0c207, 0xeada7dd6cde0eb1e, 0xf57d4f7fee6ed178, 0x06f067aa72176fba, 0x0a637dc5a2c898a6,
    0x113f9804bef90dae, 0x1b710b35131c471b, 0x28db77f523047d84, 0x32caab7b40c72493, 0x3c9ebe0a15c9bebc,
    0x431d67c49c100d4c, 0x4cc5d4becb3e42b6, 0x597f299cfc657e2a, 0x5fcb6fab3ad6faec, 0x6c44198c4a475817,
];

/// Cuts `blocks` into eight equal runs, and takes each state through its run. `None` without wide
/// vectors, where the `sha2` crate is faster.
pub fn compress(states: [State; LANES], blocks: &[[u8; 128]]) -> Option<[State; LANES]> {
    #[cfg(target_arch = "x86_64")]
    if let Some(simd) = Level::new().as_avx512() {
        return Some(compress_with(simd, states, blocks));
    } else if let Some(simd) = Level::new().as_avx2() {
        return Some(compress_with(simd, states, blocks));
    }
    None
}

fn compress_with<S: Simd>(simd: S, mut states: [State; LANES], blocks: &[[u8; 128]]) -> [State; LANES] {
    let run = blocks.len() / LANES;
    simd.vectorize(
        #[inline(always)]
        || {
            let mut state = transpose(states.map(|words| words.simd_into(simd)));
            for index in 0..run {
                let mut message = [u64x8::splat(simd, 0); 16];
                for (half, words) in message.as_chunks_mut::<LANES>().0.iter_mut().enumerate() {
                    for (lane, words) in words.iter_mut().enumerate() {
                        let bytes = u8x64::from_slice(simd, &blocks[lane * run + index][half * 64..][..64]);
                        *words = bytes.bitcast::<u64x8<S>>().swap_bytes();
                    }
                    *words = transpose(*words);
                }
                absorb(&mut state, message);
            }
            states = transpose(state).map(Into::into);
        },
    );
    states
}

/// Turns a vector for each lane into a vector for each word, and back.
#[inline(always)]
fn transpose<S: Simd>(mut rows: [u64x8<S>; LANES]) -> [u64x8<S>; LANES] {
    for _ in 0..LANES.ilog2() {
        let before = rows;
        for row in 0..LANES / 2 {
            (rows[2 * row], rows[2 * row + 1]) = before[row].interleave(before[row + LANES / 2]);
        }
    }
    rows
}

/// The names are the standard's. `w` holds the next sixteen words of the message schedule.
#[inline(always)]
fn absorb<S: Simd>(state: &mut [u64x8<S>; 8], mut w: [u64x8<S>; 16]) {
    let [mut a, mut b, mut c, mut d, mut e, mut f, mut g, mut h] = *state;
    for k in ROUND_CONSTANTS.as_chunks::<16>().0 {
        // Written out, so that `w` stays in registers.
        macro_rules! rounds {
            ($($t:literal)*) => {$(
                let t1 = h + w[$t] + k[$t] + (g ^ (e & (f ^ g))) + (rotr(e, 14) ^ rotr(e, 18) ^ rotr(e, 41));
                let t2 = ((a & b) ^ (c & (a ^ b))) + (rotr(a, 28) ^ rotr(a, 34) ^ rotr(a, 39));
                (a, b, c, d, e, f, g, h) = (t1 + t2, a, b, c, d + t1, e, f, g);
                let (x, y) = (w[($t + 1) % 16], w[($t + 14) % 16]);
                w[$t] += w[($t + 9) % 16]
                    + (rotr(x, 1) ^ rotr(x, 8) ^ (x >> 7))
                    + (rotr(y, 19) ^ rotr(y, 61) ^ (y >> 6));
            )*};
        }
        rounds!(0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15);
    }
    for (word, result) in state.iter_mut().zip([a, b, c, d, e, f, g, h]) {
        *word += result;
    }
}

#[inline(always)]
fn rotr<S: Simd>(word: u64x8<S>, bits: u32) -> u64x8<S> {
    (word >> bits) | (word << (64 - bits))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn check(simd: impl Simd) {
        let mut random = fastrand::Rng::with_seed(11);
        for run in 0..20 {
            let mut states: [State; LANES] = [[(); 8]; LANES].map(|words| words.map(|()| random.u64(..)));
            let mut blocks = vec![[0; 128]; run * LANES];
            random.fill(blocks.as_flattened_mut());
            let reached = compress_with(simd, states, &blocks);
            for (lane, state) in states.iter_mut().enumerate() {
                sha2::block_api::compress512(state, &blocks[lane * run..][..run]);
            }
            assert_eq!(reached, states);
        }
    }

    #[test]
    fn every_lane_agrees_with_the_sha2_crate_at_each_vector_width() {
        let level = Level::new();
        fearless_simd::dispatch!(level, simd => check(simd));
        #[cfg(target_arch = "x86_64")]
        level.as_avx2().into_iter().for_each(check);
    }
}
