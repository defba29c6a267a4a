//! The only code that changes the file system.
//!
//! A root is resolved once. Below it, work goes through [`Dir`] handles, one name at a time, and
//! follows no link and enters no mount. Nothing is durable until its folder has been synced.

mod dir;
mod error;
mod file;
mod lock;
mod os;
mod remove;
mod rename;
mod replace;
mod root;
mod stat;

pub use dir::Dir;
pub use error::{Error, Optional};
pub use file::{File, read_path};
pub use lock::{Access, wait_for};
pub use replace::{draft_of, replace_path, settle_path};
pub use stat::{Identity, Kind, Stat};

pub type Result<T> = std::result::Result<T, Error>;

pub const PRIVATE_DIR: u32 = 0o700;
pub const PRIVATE_FILE: u32 = 0o600;
