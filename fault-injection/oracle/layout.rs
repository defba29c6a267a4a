//! What each path in a home folder is to the oracle. One that is not listed here is part of the state.

use crate::tracer::NAMELESS_FILE;

pub const DATA: &str = ".local/share/mainframe";
pub const LINK_FOLDER: &str = ".local/bin";
pub const LINK: &str = ".local/bin/mainframe";
pub const POINTER: &str = ".local/share/mainframe/release/current";
pub const RECEIPT: &str = ".local/share/mainframe/release/receipt.json";
pub const JOURNAL: &str = ".local/share/mainframe/release/journal.json";
const MEMORY: &str = ".local/state/mainframe/memory/";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// Unfinished work. A crash may leave it, and a retry must clear it.
    Debris,
    /// Records that `mutation_state` does not count. A retry must bring them up to date.
    Bookkeeping,
    /// An empty file to take a lock on, which anybody makes again.
    Mutex,
    /// It lets the pointer be ahead of the install receipt. A retry must end it.
    Journal,
    Generation,
    Slot,
    /// Judged with the generation or slot that it is in.
    Inside,
    /// A memory's entries.
    Log,
    Other,
}

pub fn role(path: &str) -> Role {
    let name = path.rsplit('/').next().unwrap_or(path);
    let in_data = path.strip_prefix(DATA).and_then(|rest| rest.strip_prefix('/')).unwrap_or_default();
    let in_memory = path.starts_with(MEMORY);
    match in_data.split_once('/') {
        _ if is_trash(path) || is_download(path) => Role::Debris,
        Some(("staging", _)) => Role::Debris,
        _ if path == JOURNAL => Role::Journal,
        Some(("store" | "quarantine", rest)) if rest.contains('/') => Role::Inside,
        Some(("store", _)) => Role::Generation,
        Some(("quarantine", _)) => Role::Slot,
        _ if name == NAMELESS_FILE || (name.starts_with('.') && name.ends_with(".new")) => Role::Debris,
        Some(("roots" | "restored", _)) => Role::Bookkeeping,
        _ if in_data == "lifecycle.lock" => Role::Mutex,
        _ if in_memory && name == "log" => Role::Log,
        _ if in_memory && name == "lock" => Role::Mutex,
        _ if in_memory && name == "session.json" => Role::Bookkeeping,
        _ => Role::Other,
    }
}

/// Where a tree is renamed to before it is deleted.
pub fn is_trash(path: &str) -> bool {
    begins(path, DATA, "/trash/") || begins(path, MEMORY, ".deleted-")
}

/// In the private folder of a bootstrap script.
pub fn is_download(path: &str) -> bool {
    begins(path, DATA, "/release/download.")
}

fn begins(path: &str, top: &str, then: &str) -> bool {
    path.strip_prefix(top).is_some_and(|rest| rest.starts_with(then))
}

/// Where a repair keeps the damaged copy between the exchange and the move to quarantine.
pub fn is_parked_slot(path: &str) -> bool {
    role(path) == Role::Debris && path.rsplit('/').next().is_some_and(|name| name.starts_with("removed."))
}
