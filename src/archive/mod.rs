//! Integrity checks and bounded extraction.
//!
//! Only an [`IntegrityCheck`] makes a [`VerifiedArchive`], and only that can be extracted, so no
//! byte is inflated or parsed before its digest has passed.

mod error;
mod extract;
mod gzip;
mod integrity;
pub mod limits;
mod names;
mod pax;
mod pipe;
mod sha512;
mod syncer;
mod tree;
mod verified;
mod walk;
mod writer;

pub use error::{Error, Flaw};
pub use integrity::{BadIntegrity, Integrity};
pub use tree::{FOLDER_MODE, FileEntry, Tree};
pub use verified::{IntegrityCheck, VerifiedArchive};
pub use writer::TreeWriter;
