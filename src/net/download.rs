//! Downloads an archive into a nameless file, resuming as needed, while a thread hashes behind it.
//!
//! One connection does the work unless it proves slow. Then three more share what is left, and
//! whichever finishes helps the one with most to go. A range changes hands only once the server
//! has granted it.

use std::cell::{Cell, RefCell};
use std::sync::mpsc::{Sender, channel};
use std::time::{Duration, Instant};

use futures_util::future::try_join_all;
use reqwest::header::{self, HeaderValue};
use reqwest::{Response, StatusCode};
use url::Url;

use super::client::{require_whole, text};
use super::retry::Backoff;
use super::segments::{Segment, Segments, content_range};
use super::{Client, Error};
use crate::activity::{Activity, Event};
use crate::archive::limits::COMPRESSED_BYTES;
use crate::archive::{Integrity, IntegrityCheck, VerifiedArchive};
use crate::disk::{Dir, File};
use crate::{Code, Result, parallel};

const SAMPLE_TIME: Duration = Duration::from_millis(50);
/// In bytes per second. One connection this fast keeps up with the hash, so more would gain nothing.
const FAST_ENOUGH: f64 = 150e6;
/// Bytes gathered for one write.
const WRITE_BYTES: usize = 256 << 10;
/// A slow transfer is written at least this often, so that progress shows.
const WRITE_INTERVAL: Duration = Duration::from_millis(100);

struct Transfer<'a> {
    client: &'a Client,
    activity: &'a Activity,
    url: &'a Url,
    file: &'a File,
    segments: RefCell<Segments>,
    offers_ranges: Cell<bool>,
    /// Segments whose connections gave up. They fall to the first connection.
    abandoned: RefCell<Vec<usize>>,
    finished_prefix: Sender<u64>,
}

/// An open response, and the offset of the next byte that it will give.
struct Stream {
    response: Response,
    position: u64,
}

impl Client {
    pub fn download(
        &self,
        path: &str,
        expected: &Integrity,
        workspace: &Dir,
        activity: &Activity,
    ) -> Result<VerifiedArchive> {
        let (url, file) = (self.origin.url(path), workspace.anonymous_file()?);
        let check = std::thread::scope(|scope| {
            let (finished_prefix, prefixes) = channel();
            let hasher = parallel::spawn(scope, || {
                let mut check = IntegrityCheck::new(expected);
                prefixes.into_iter().try_for_each(|end| check.advance(&file, end)).map(|()| check)
            })?;
            let (segments, offers_ranges) = (RefCell::new(Segments::new()), Cell::new(false));
            let transfer = Transfer {
                client: self,
                activity,
                url: &url,
                file: &file,
                segments,
                offers_ranges,
                abandoned: RefCell::default(),
                finished_prefix,
            };
            let outcome = self.run(activity, transfer.complete());
            drop(transfer);
            outcome.and(parallel::join(hasher))
        })?;
        let mut start = [0; 64];
        file.read_at(&mut start, 0)?;
        check.finish(file, url.as_str()).map_err(|error| {
            let is_page =
                error.code() == Code::PackageIntegrity && start.trim_ascii_start().starts_with(b"<");
            if is_page { Error::WebPage { url: url.into() }.into() } else { error }
        })
    }
}

impl Transfer<'_> {
    async fn complete(&self) -> Result<()> {
        let helpers = async {
            let ranges = self.ranges_once_slow().await;
            try_join_all(ranges.into_iter().map(|range| self.help(Some(range)))).await
        };
        let all_arrived = async {
            self.fill(0, None).await??;
            // A request for a range that has arrived meanwhile must not be waited for.
            let rest_arrived = async {
                while Some(self.segments.borrow().received()) != self.size() {
                    let abandoned = self.abandoned.borrow_mut().pop();
                    match abandoned {
                        Some(index) => self.fill(index, None).await??,
                        None => tokio::time::sleep(Duration::from_millis(1)).await,
                    }
                }
                Ok(())
            };
            let share = self.segments.borrow_mut().claim_share();
            tokio::select! { biased; done = rest_arrived => done, Err(error) = self.help(share) => Err(error) }
        };
        tokio::select! { done = all_arrived => done, Err(error) = helpers => Err(error) }
    }

    fn size(&self) -> Option<u64> {
        self.segments.borrow().size()
    }

    /// Never returns while one connection is fast enough.
    async fn ranges_once_slow(&self) -> Vec<Segment> {
        loop {
            let (before, start) = (self.segments.borrow().get(0).next, Instant::now());
            let was_running = self.offers_ranges.get();
            tokio::time::sleep(if was_running { SAMPLE_TIME } else { SAMPLE_TIME / 10 }).await;
            let rate = (self.segments.borrow().get(0).next - before) as f64 / start.elapsed().as_secs_f64();
            if was_running && rate < FAST_ENOUGH {
                return self.segments.borrow_mut().claim_first_shares();
            }
        }
    }

    /// Fetches one share after another. One that the server does not grant stays with the connection
    /// that had it, and this one gives up.
    async fn help(&self, mut share: Option<Segment>) -> Result<()> {
        while let Some(range) = share {
            let granted = self.open(range).await.ok().filter(|stream| stream.position == range.next);
            self.segments.borrow_mut().withdraw_claim(range.next);
            let Some(stream) = granted else { break };
            let index = self.segments.borrow_mut().split(range.next);
            if let Some(index) = index
                && self.fill(index, Some(stream)).await?.is_err()
            {
                self.abandoned.borrow_mut().push(index);
                break;
            }
            share = self.segments.borrow_mut().claim_share();
        }
        Ok(())
    }

    /// Fetches one segment to its end, with as many requests as that takes. The outer error is the
    /// disk's, the inner the network's.
    async fn fill(&self, index: usize, mut granted: Option<Stream>) -> Result<Result<(), Error>> {
        let mut backoff = Backoff::default();
        loop {
            let before = self.segments.borrow().get(index);
            let opened = match granted.take() {
                Some(stream) => Ok(stream),
                None => self.open(before).await,
            };
            let outcome = match opened {
                Ok(stream) => self.drain(index, stream).await?,
                // The size was never stated and the cut came after the last byte; the hash decides.
                Err(Error::Status { status: StatusCode::RANGE_NOT_SATISFIABLE, .. })
                    if before.next > 0 && self.segments.borrow_mut().learn_size(before.next) =>
                {
                    Ok(())
                }
                Err(error) => Err(error),
            };
            let after = self.segments.borrow().get(index);
            if after.next == after.end {
                return Ok(Ok(()));
            }
            if after.next > before.next {
                backoff.progressed();
            }
            // A server may grant less than was asked for, and that is no failure.
            if outcome.is_err() || after.next == before.next {
                let short = || Error::Broken { url: self.url.to_string(), cause: "it ended early".into() };
                if let Err(error) = backoff.pause(outcome.err().unwrap_or_else(short), self.activity).await {
                    return Ok(Err(error));
                }
            }
        }
    }

    async fn open(&self, Segment { next, end }: Segment) -> Result<Stream, Error> {
        let last =
            if self.size().is_some_and(|size| end < size) { (end - 1).to_string() } else { String::new() };
        let range = HeaderValue::try_from(format!("bytes={next}-{last}")).ok().filter(|_| next > 0);
        let is_ranged = range.is_some();
        let response = self.client.request(self.url, range.map(|range| (header::RANGE, range))).await?;
        let mismatch = || Error::Range { url: self.url.to_string() };
        let (position, size) = if is_ranged && response.status() == StatusCode::PARTIAL_CONTENT {
            let granted = text(&response, header::CONTENT_RANGE).and_then(content_range);
            granted
                .filter(|(first, _)| *first == next)
                .map(|(first, size)| (first, Some(size)))
                .ok_or_else(mismatch)?
        } else {
            require_whole(self.url, &response, COMPRESSED_BYTES)?;
            self.offers_ranges.set(text(&response, header::ACCEPT_RANGES) != Some("none"));
            (0, response.content_length())
        };
        match size {
            Some(size) if size > COMPRESSED_BYTES => Err(self.too_large()),
            Some(size) if !self.segments.borrow_mut().learn_size(size) => Err(mismatch()),
            _ => Ok(Stream { response, position }),
        }
    }

    /// Writes what `stream` gives of the segment.
    async fn drain(&self, index: usize, mut stream: Stream) -> Result<Result<(), Error>> {
        if let Some(size) = self.size().filter(|_| self.segments.borrow().received() == 0) {
            self.file.reserve(size)?;
        }
        let (mut gathered, mut last_write) = (Vec::with_capacity(2 * WRITE_BYTES), Instant::now());
        let outcome = loop {
            let Segment { next, end } = self.segments.borrow().get(index);
            if next + gathered.len() as u64 >= end {
                break Ok(());
            }
            let chunk = match self.client.next_chunk(self.url, &mut stream.response).await {
                Ok(Some(chunk)) => chunk,
                Ok(None) => {
                    self.segments.borrow_mut().learn_size(stream.position);
                    break Ok(());
                }
                Err(error) => break Err(error),
            };
            // A server without Range support starts over; what is already here is passed over.
            let known = next.saturating_sub(stream.position).min(chunk.len() as u64);
            gathered.extend_from_slice(&chunk[known as usize..]);
            stream.position += chunk.len() as u64;
            if stream.position > COMPRESSED_BYTES {
                return Ok(Err(self.too_large()));
            }
            if gathered.len() >= WRITE_BYTES || last_write.elapsed() >= WRITE_INTERVAL {
                self.write(index, &mut gathered)?;
                last_write = Instant::now();
            }
        };
        self.write(index, &mut gathered)?;
        Ok(outcome)
    }

    fn write(&self, index: usize, gathered: &mut Vec<u8>) -> Result<()> {
        let mut segments = self.segments.borrow_mut();
        let Segment { next, end } = segments.get(index);
        let count = (end - next).min(gathered.len() as u64);
        self.file.write_at(&gathered[..count as usize], next)?;
        gathered.clear();
        segments.advance(index, count);
        // If the hasher has failed, it reports why.
        let _ = self.finished_prefix.send(segments.finished_prefix());
        self.activity.tell(Event::Transferred { bytes: segments.received(), total: segments.size() });
        Ok(())
    }

    fn too_large(&self) -> Error {
        Error::TooLarge { url: self.url.to_string(), limit: COMPRESSED_BYTES }
    }
}
