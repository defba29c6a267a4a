//! The bounds on an archive. `docs/installing.md` lists them for users.

pub const COMPRESSED_BYTES: u64 = 2 << 30;
/// Counted beneath the tar reader, so headers and padding count too.
pub const EXPANDED_BYTES: u64 = 8 << 30;
pub const MEMBER_BYTES: u64 = 4 << 30;
/// Applies to entries, and again to the folders that their paths imply.
pub const MEMBERS: u64 = 100_000;
pub const PATH_BYTES: u64 = 4096;
pub const NAME_BYTES: u64 = 255;
pub const PATH_DEPTH: u64 = 64;
/// Applies to entries, and again to the folders that their paths imply.
pub const ALL_PATH_BYTES: u64 = 8 << 20;
/// One pax or long-name record.
pub const RECORD_BYTES: u64 = 64 << 10;
