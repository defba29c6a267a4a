//! The gzip layer. Inflation is the slowest step of an install, so its thread does nothing else: the
//! CRC is summed by whoever reads the result.

use std::io::Read;

use flate2::Crc;
use flate2::bufread::{DeflateDecoder, GzDecoder};

use super::Flaw;
use super::error::Stop;
use super::pipe::{PipeReader, PipeWriter};
use super::walk::only_zeros;

/// The CRC and the length that the stream ends with.
#[derive(PartialEq)]
pub struct Trailer([u8; 8]);

/// `None` if the reader of `plain` has gone, or has been told of bad data.
pub fn inflate(compressed: PipeReader, plain: PipeWriter) -> Result<Option<Trailer>, Stop> {
    let mut whole = GzDecoder::new(compressed);
    if whole.header().is_none() {
        // Its first read gives the reason.
        plain.pour(&mut whole);
        return Ok(None);
    }
    let mut body = DeflateDecoder::new(whole.into_inner());
    if !plain.pour(&mut body) {
        return Ok(None);
    }
    let (mut rest, mut trailer) = (body.into_inner(), [0; 8]);
    rest.read_exact(&mut trailer).map_err(|_| Flaw::Trailer)?;
    only_zeros(rest, "gzip data", 0)?;
    Ok(Some(Trailer(trailer)))
}

impl From<&Crc> for Trailer {
    fn from(crc: &Crc) -> Self {
        Self((u64::from(crc.amount()) << 32 | u64::from(crc.sum())).to_le_bytes())
    }
}
