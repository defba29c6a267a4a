//! The receipt: what a generation held when it was installed. It has no absolute path and no time.

use serde::{Deserialize, Serialize};

use super::{Drift, Payload, RECEIPT};
use crate::Result;
use crate::archive::Tree;
use crate::digest::Framed;
use crate::disk::{self, Dir};
use crate::record::{self, Record};

/// Room for the largest archive that is accepted.
const SIZE_LIMIT: u64 = 64 << 20;

#[derive(Debug, Serialize, Deserialize)]
pub struct Receipt {
    pub bundle_id: String,
    /// The mainframe version that installed the generation.
    pub installed_by: String,
    pub payload: Payload,
    pub tree: Tree,
}

impl Record for Receipt {
    const FORMAT: u64 = 1;
}

impl Receipt {
    pub(super) fn new(payload: Payload, tree: Tree) -> Self {
        let mut receipt =
            Self { bundle_id: String::new(), installed_by: crate::VERSION.into(), payload, tree };
        receipt.bundle_id = receipt.compute_bundle_id();
        receipt
    }

    fn compute_bundle_id(&self) -> String {
        let mut digest = Framed::new("mainframe bundle");
        digest.field(&self.installed_by);
        self.payload.frame_pin(&mut digest);
        digest.number(self.payload.definition.len() as u64);
        for (key, value) in &self.payload.definition {
            digest.field(key).field(value);
        }
        digest.field(self.tree.digest()).field(&self.payload.entry_point).hex()
    }

    /// The receipt in `generation`, or how it has drifted. A newer format is an error, not drift.
    pub(super) fn read(generation: &Dir) -> Result<Result<Self, Drift>> {
        let bytes = match generation.read(RECEIPT, SIZE_LIMIT) {
            Ok(bytes) => bytes,
            Err(error) if error.is(std::io::ErrorKind::NotFound) => return Ok(Err(Drift::Missing)),
            Err(error) if error.is(std::io::ErrorKind::PermissionDenied) => return Ok(Err(Drift::WrongMode)),
            Err(disk::Error::NotAFile { .. } | disk::Error::TooLarge { .. }) => {
                return Ok(Err(Drift::Changed));
            }
            Err(error) => return Err(error.into()),
        };
        Ok(match record::decode::<Self>(&bytes, &generation.join(RECEIPT)) {
            Ok(receipt) if receipt.is_unedited(&bytes) => Ok(receipt),
            Ok(_) | Err(record::Error::Damaged { .. }) => Err(Drift::Changed),
            Err(newer) => return Err(newer.into()),
        })
    }

    /// What a newer mainframe wrote is never moved or deleted. Damage of any kind passes.
    pub(super) fn refuse_newer(generation: &Dir) -> Result<()> {
        Self::read(generation).map(drop)
    }

    /// The bundle ID covers every value; writing it out again finds added keys and spacing too.
    fn is_unedited(&self, bytes: &[u8]) -> bool {
        let mut rewritten = std::io::BufWriter::new(blake3::Hasher::new());
        self.bundle_id == self.compute_bundle_id()
            && record::encode(self, &mut rewritten).is_ok()
            && rewritten.into_inner().is_ok_and(|hasher| hasher.finalize() == blake3::hash(bytes))
    }
}
