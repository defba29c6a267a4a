//! Agent working memory: private notes that outlive an agent's context.
//!
//! The root is `memory/` in the state folder, or `AWM_ROOT`. Each session is a folder in it:
//!
//! ```text
//! ID/session.json   the format version, the project, and when it was closed. A session exists once this does
//! ID/lock           held exclusively to append or to swap the log, and shared to find the log's end
//! ID/log            one line for each write, oldest first; see `entry.rs`
//! ID/.log.new       a compaction's draft, which the next one reuses
//! ID/damaged        lines that failed their checksum, moved here by compaction
//! ```
//!
//! **Append** (`awm checkpoint`, `discovery`, `progress`, `handoff NOTE`): under the lock, cut off an unfinished
//! last line, write one line, sync the log and sync the folder. Only then is the write acknowledged. A key
//! is never a file name.
//!
//! **Compaction** (`awm compact`; also `close`, `cleanup`, and `context` once most of a large log is
//! outdated): copy the newest line of each key to the draft while writers go on; then take the lock, copy
//! what they added, sync, rename over the log and sync the folder.
//!
//! `awm export --json` prints every current entry in full, one a line, which is how to check a memory.

mod compact;
mod entry;
mod error;
pub mod index;
mod log;
mod root;
pub mod search;
mod session;

pub use compact::Compacted;
pub use entry::{Entry, Importance, Kind, TEXT_BYTES, progress_text};
pub use error::Error;
pub use log::Snapshot;
pub use root::{MEMORY_FOLDER, Root, SessionId};
pub use session::{Session, Summary};
