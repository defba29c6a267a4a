//! Which parts of a download have arrived. Each segment belongs to one connection.

const CONNECTIONS: u64 = 4;
/// Less than this is not worth another request.
const SMALLEST_SHARE: u64 = 3 << 19;

#[derive(Clone, Copy, Debug)]
pub struct Segment {
    /// The first byte that has not been written.
    pub next: u64,
    /// `u64::MAX` while the size is unknown.
    pub end: u64,
}

pub struct Segments {
    /// Together they cover the whole file, without overlap.
    parts: Vec<Segment>,
    /// Where the ranges start that have been asked for, and not yet granted or refused.
    claims: Vec<u64>,
}

impl Segments {
    pub fn new() -> Self {
        Self { parts: vec![Segment { next: 0, end: u64::MAX }], claims: Vec::new() }
    }

    pub fn get(&self, index: usize) -> Segment {
        self.parts[index]
    }

    pub fn advance(&mut self, index: usize, bytes: u64) {
        self.parts[index].next += bytes;
    }

    pub fn size(&self) -> Option<u64> {
        self.parts.iter().map(|segment| segment.end).max().filter(|&end| end != u64::MAX)
    }

    /// `false` if it contradicts what is already known.
    pub fn learn_size(&mut self, size: u64) -> bool {
        if self.size().is_none() && self.parts[0].next <= size {
            self.parts[0].end = size;
        }
        self.size() == Some(size)
    }

    /// Ranges for the other connections, while there is only one. The last is twice the size, and
    /// is shared out again when the others end. So the hash, which follows the finished prefix, has
    /// little left to do after the last byte.
    pub fn claim_first_shares(&mut self) -> Vec<Segment> {
        let Segment { next, end } = self.parts[0];
        let share = (end - next) / (CONNECTIONS + 1);
        if self.size().is_none() || share < SMALLEST_SHARE {
            return Vec::new();
        }
        self.claims = (1..CONNECTIONS).map(|n| next + n * share).collect();
        let ends = self.claims.iter().skip(1).chain([&end]);
        self.claims.iter().zip(ends).map(|(&next, &end)| Segment { next, end }).collect()
    }

    /// A range for a connection that has finished: the tail of the segment with most to go.
    pub fn claim_share(&mut self) -> Option<Segment> {
        let unclaimed = |&Segment { next, end }: &Segment| {
            let claims = self.claims.iter().copied().filter(|&start| start > next);
            Segment { next, end: claims.fold(end, u64::min) }
        };
        let Segment { next, end } =
            self.parts.iter().map(unclaimed).max_by_key(|part| part.end - part.next)?;
        let share = ((self.size()? - self.received()) / CONNECTIONS).min((end - next) / 2);
        (share >= SMALLEST_SHARE).then(|| {
            self.claims.push(end - share);
            Segment { next: end - share, end }
        })
    }

    pub fn withdraw_claim(&mut self, start: u64) {
        self.claims.retain(|&claim| claim != start);
    }

    /// Takes the tail from `start` on away from its segment. `None` if that byte has arrived.
    pub fn split(&mut self, start: u64) -> Option<usize> {
        let owner = self.parts.iter_mut().find(|segment| segment.next < start && start < segment.end)?;
        let end = std::mem::replace(&mut owner.end, start);
        self.parts.push(Segment { next: start, end });
        Some(self.parts.len() - 1)
    }

    /// Every byte before this offset has been written.
    pub fn finished_prefix(&self) -> u64 {
        let unfinished = self.parts.iter().filter(|segment| segment.next < segment.end);
        unfinished.map(|segment| segment.next).min().or(self.size()).unwrap_or(0)
    }

    pub fn received(&self) -> u64 {
        let missing: u64 = self.parts.iter().map(|segment| segment.end - segment.next).sum();
        self.size().unwrap_or(u64::MAX) - missing
    }
}

/// The first byte and the whole size, from `bytes FIRST-LAST/SIZE`.
pub fn content_range(value: &str) -> Option<(u64, u64)> {
    let (range, size) = value.strip_prefix("bytes ")?.split_once('/')?;
    let (first, last) = range.split_once('-')?;
    let (first, last, size): (u64, u64, u64) = (first.parse().ok()?, last.parse().ok()?, size.parse().ok()?);
    (first <= last && last < size).then_some((first, size))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_byte_arrives_once_and_the_prefix_has_no_hole() {
        let mut random = fastrand::Rng::with_seed(10);
        for _ in 0..300 {
            let size = random.u64(1..200);
            let (mut segments, mut written) = (Segments::new(), vec![false; size as usize]);
            assert!(segments.learn_size(size) && !segments.learn_size(size + 1));
            while segments.finished_prefix() < size {
                if random.u8(..8) == 0 {
                    segments.split(random.u64(..=size));
                }
                let index = random.usize(..segments.parts.len());
                let Segment { next, end } = segments.get(index);
                let count = random.u64(..10).min(end - next);
                (next..next + count)
                    .for_each(|at| assert!(!std::mem::replace(&mut written[at as usize], true)));
                segments.advance(index, count);
                assert_eq!(segments.finished_prefix(), written.iter().take_while(|is| **is).count() as u64);
                assert_eq!(segments.received(), written.iter().filter(|is| **is).count() as u64);
            }
        }
    }

    /// Each tick, every connection gets `rates[n]` bytes. Gives the ticks, and how far the prefix
    /// lagged at the last one.
    fn simulate(size: u64, rates: [u64; 4]) -> (u64, u64) {
        let mut segments = Segments::new();
        segments.learn_size(size);
        let mut asked: Vec<_> =
            [None].into_iter().chain(segments.claim_first_shares().into_iter().map(Some)).collect();
        let mut held = [Some(0), None, None, None];
        for tick in 1.. {
            let lag = size - segments.finished_prefix();
            for n in 0..4 {
                if let Some(range) = asked[n].take() {
                    segments.withdraw_claim(range.next);
                    held[n] = segments.split(range.next);
                }
                match held[n]
                    .map(|index| (index, segments.get(index)))
                    .filter(|(_, part)| part.next < part.end)
                {
                    Some((index, part)) => segments.advance(index, rates[n].min(part.end - part.next)),
                    None => asked[n] = segments.claim_share(),
                }
            }
            if segments.received() == size {
                return (tick, lag);
            }
        }
        unreachable!()
    }

    #[test]
    fn connections_end_together_with_little_left_to_hash_and_a_slow_one_is_relieved() {
        let (mut random, rate) = (fastrand::Rng::with_seed(16), 100_000);
        for _ in 0..20 {
            let size = random.u64(100_000_000..2_000_000_000);
            let (ticks, lag) = simulate(size, [rate; 4]);
            assert!(ticks < size / (4 * rate) * 105 / 100 && lag < size / 5, "{size}: {ticks}, {lag}");
            let mut rates = [rate; 4];
            rates[random.usize(..4)] /= 5;
            assert!(simulate(size, rates).0 < size / rates.iter().sum::<u64>() * 3 / 2, "{size}: {rates:?}");
        }
    }

    #[test]
    fn content_ranges_must_be_complete_and_in_order() {
        assert_eq!(content_range("bytes 5-9/10"), Some((5, 10)));
        for bad in ["bytes 5-9/*", "bytes */10", "bytes 9-5/10", "bytes 5-10/10", "5-9/10", ""] {
            assert_eq!(content_range(bad), None, "{bad}");
        }
    }
}
