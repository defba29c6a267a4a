//! Hosts: turns a manifest and a pin into a payload of the store, and moves pins.

mod acquire;
mod choose;
mod context;
mod error;
pub mod fetch;
pub mod install;
mod lock_file;
mod manifest;
pub mod outdated;
mod package_check;
mod packument;
mod pin;
mod pin_move;
mod pins;
pub mod quarantine;
mod resolve;
pub mod rollback;
pub mod roots;
mod signature;
pub mod status;
pub mod update;

pub use acquire::Source;
pub use context::Context;
pub use error::Error;
pub use lock_file::{LOCK_FILE, LockFile};
pub use manifest::{Host, Manifest};
pub use pin::{Pin, Request, Target};
pub use pins::{Decided, PinnedBy, Pins, Scope};
