//! Which parts of a download have arrived. Each segment belongs to one connection.

#[derive(Clone, Copy, Debug)]
pub struct Segment {
    /// The first byte that has not been written.
    pub next: u64,
    /// `u64::MAX` while the size is unknown.
    pub end: u64,
}

/// Together the segments cover the whole file, without overlap.
pub struct Segments(Vec<Segment>);

impl Segments {
    pub fn new() -> Self {
        Self(vec![Segment { next: 0, end: u64::MAX }])
    }

    pub fn get(&self, index: usize) -> Segment {
        self.0[index]
    }

    pub fn advance(&mut self, index: usize, bytes: u64) {
        self.0[index].next += bytes;
    }

    pub fn size(&self) -> Option<u64> {
        self.0.iter().map(|segment| segment.end).max().filter(|&end| end != u64::MAX)
    }

    /// `false` if it contradicts what is already known.
    pub fn learn_size(&mut self, size: u64) -> bool {
        if self.size().is_none() && self.0[0].next <= size {
            self.0[0].end = size;
        }
        self.size() == Some(size)
    }

    /// Takes the tail from `start` on away from its segment. `None` if that byte has arrived.
    pub fn split(&mut self, start: u64) -> Option<usize> {
        let owner = self.0.iter_mut().find(|segment| segment.next < start && start < segment.end)?;
        let end = std::mem::replace(&mut owner.end, start);
        self.0.push(Segment { next: start, end });
        Some(self.0.len() - 1)
    }

    /// Every byte before this offset has been written.
    pub fn finished_prefix(&self) -> u64 {
        let unfinished = self.0.iter().filter(|segment| segment.next < segment.end);
        unfinished.map(|segment| segment.next).min().or(self.size()).unwrap_or(0)
    }

    pub fn received(&self) -> u64 {
        let missing: u64 = self.0.iter().map(|segment| segment.end - segment.next).sum();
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
                let index = random.usize(..segments.0.len());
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

    #[test]
    fn content_ranges_must_be_complete_and_in_order() {
        assert_eq!(content_range("bytes 5-9/10"), Some((5, 10)));
        for bad in ["bytes 5-9/*", "bytes */10", "bytes 9-5/10", "bytes 5-10/10", "5-9/10", ""] {
            assert_eq!(content_range(bad), None, "{bad}");
        }
    }
}
