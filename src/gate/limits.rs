//! The bounds on one verdict. They count size and steps, never time, so load cannot change a verdict.

use super::rule::Rule;

pub const COMMAND_BYTES: usize = 4 << 20;
/// Substitutions, scripts and functions inside one another.
pub const NESTING: usize = 12;
/// Groups, conditions and loops inside one another.
pub const BLOCK_NESTING: usize = 100;
/// Words and operators in one script, outside quotes and heredocs.
pub const TOKENS: usize = 60_000;
/// The work for one line. A byte of text that is built or scanned costs one.
pub const WORK: usize = 48 << 20;
pub const COMMAND_COST: usize = 1200;
pub const WORD_COST: usize = 100;
pub const LOOKUP_COST: usize = 600;
pub const PROCESS_COST: usize = 400_000;
/// Folder entries that wildcards and `find` may read. Past it, their result is unknown.
pub const ENTRIES: usize = 150_000;

/// Why a line could not be read to its end.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Halt {
    #[error("it is not valid shell: {0}")]
    Syntax(String),
    #[error("it is longer than {} MiB", COMMAND_BYTES >> 20)]
    TooLarge,
    #[error("it nests more than {NESTING} scripts or {BLOCK_NESTING} blocks deep")]
    TooDeep,
    #[error("it has too many steps to follow")]
    TooLong,
}

impl Halt {
    pub fn rule(&self) -> Rule {
        if matches!(self, Self::Syntax(_)) { Rule::Unparsable } else { Rule::Limit }
    }
}

pub type Result<T> = std::result::Result<T, Halt>;
