//! mainframe's own releases: packing them, placing them in the store, and switching between them.
//!
//! ```text
//! BIN/mainframe              the link, which never changes   -> release/current
//! DATA/release/current       the pointer, swapped by rename  -> store/GENERATION/payload/bin/mainframe
//! DATA/release/receipt.json  which release is installed. Writing it is the commit
//! DATA/release/journal.json  there while the pointer may differ from the receipt
//! ```
//!
//! Recovery has one rule: the pointer follows the receipt. All of it changes under the lifecycle lock.

mod acquire;
mod checksums;
mod contents;
mod context;
mod error;
pub mod health;
mod journal;
mod link;
mod naming;
pub mod pack;
mod pointer;
mod receipt;
pub mod recover;
pub mod rollback;
pub mod roots;
mod transaction;
pub mod uninstall;
pub mod upgrade;

pub use context::Context;
pub use error::Error;
pub use journal::Journal;
pub use link::{Link, Standing};
pub use naming::{PAYLOAD_NAME, stable_version};
pub use pointer::{pointed_release, pointer_path};
pub use receipt::{Installation, Release};
pub use roots::{ShippedGate, kept_gates, running_gate, running_release};

/// The folder in the data root that holds the pointer, the receipt and the journal.
const RECORDS: &str = "release";

const EXECUTABLE: &str = "bin/mainframe";
const GATE: &str = "bin/mainframe-gate";
const VERSION_FILE: &str = "VERSION";
const MANIFEST: &str = "SHA256SUMS";
const SCRIPT: &str = "get-mainframe.sh";
