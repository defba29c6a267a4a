//! The arguments of `mainframe awm`.

use std::time::Duration;

use clap::{Args, Subcommand};

use crate::memory::{Importance, Kind};

#[derive(Args)]
pub struct MemoryArgs {
    /// Use this session instead of the current project's memory
    #[arg(long, global = true, value_name = "ID", display_order = 800)]
    pub session: Option<String>,
    #[command(subcommand)]
    pub verb: Verb,
}

#[derive(Args, Clone, Copy)]
pub struct Weight {
    /// Decides the order in `context` and `find`
    #[arg(long, value_enum, ignore_case = true, default_value = "normal")]
    pub importance: Importance,
}

#[derive(Args, Clone, Copy)]
pub struct Budget {
    /// The most that the index may cost
    #[arg(long, value_name = "N", default_value_t = 2000)]
    pub tokens: usize,
}

/// A note may start with a dash, as a list does. Since it is optional, a mistyped option must not pass for one.
fn note(text: &str) -> Result<String, &'static str> {
    let is_option = text.starts_with('-') && text != "-" && !text.contains(char::is_whitespace);
    if is_option { Err("there is no such option") } else { Ok(text.into()) }
}

#[derive(Subcommand)]
pub enum Verb {
    /// Make a session, or reopen a closed one
    #[command(after_help = "Example:\n  mainframe awm init login-bug")]
    Init {
        /// The same as --session
        #[arg(conflicts_with = "session")]
        name: Option<String>,
    },
    /// List the sessions
    #[command(after_help = "Example:\n  mainframe awm list")]
    List,
    /// Store a value under a key, in place of any earlier one
    #[command(after_help = "Example:\n  mainframe awm checkpoint plan 'Fix the parser, then the docs'")]
    Checkpoint {
        key: String,
        /// `-` reads it from stdin
        #[arg(allow_hyphen_values = true)]
        value: String,
        #[command(flatten)]
        weight: Weight,
    },
    /// Print one entry in full
    #[command(after_help = "Example:\n  mainframe awm get plan")]
    Get {
        key: String,
        /// For a key that entries of several kinds have
        #[arg(long, value_enum, ignore_case = true)]
        kind: Option<Kind>,
        /// Print the exact bytes, control characters included
        #[arg(long)]
        raw: bool,
    },
    /// Add something that was found out
    #[command(after_help = "Example:\n  mainframe awm discovery 'The tests need TZ=UTC' --importance high")]
    Discovery {
        /// `-` reads it from stdin
        #[arg(allow_hyphen_values = true)]
        text: String,
        #[command(flatten)]
        weight: Weight,
    },
    /// Record how far a task has come
    #[command(after_help = "Example:\n  mainframe awm progress migration 3/10")]
    Progress {
        task: String,
        #[arg(value_name = "N/TOTAL")]
        fraction: String,
        /// `-` reads it from stdin
        #[arg(allow_hyphen_values = true, value_parser = note)]
        note: Option<String>,
        #[command(flatten)]
        weight: Weight,
    },
    /// List the entries that hold all of these words, in any letter case
    #[command(after_help = "Example:\n  mainframe awm find parser timeout")]
    Find {
        #[arg(required = true)]
        words: Vec<String>,
        /// The most entries to list
        #[arg(long, value_name = "N", default_value_t = 20)]
        limit: usize,
    },
    /// Print an index of keys and titles, the most important first
    #[command(after_help = "Example:\n  mainframe awm context --tokens 500")]
    Context(Budget),
    /// Print a briefing for the next agent, after storing a note for it
    #[command(after_help = "Example:\n  mainframe awm handoff 'Parser is done; the docs are next'")]
    Handoff {
        /// `-` reads it from stdin
        #[arg(allow_hyphen_values = true, value_parser = note)]
        note: Option<String>,
        #[command(flatten)]
        budget: Budget,
    },
    /// Print every current entry in full, the newest first
    #[command(after_help = "Example:\n  mainframe awm export --json")]
    Export,
    /// Free the space of replaced values
    #[command(after_help = "Example:\n  mainframe awm compact")]
    Compact,
    /// Make a session read-only, so that `cleanup` may delete it later
    #[command(after_help = "Example:\n  mainframe awm close --session login-bug")]
    Close,
    /// Delete the sessions that were closed long ago, and compact the others
    #[command(after_help = "Example:\n  mainframe awm cleanup --older-than 7d --dry-run")]
    Cleanup {
        /// How long a session must have been closed
        #[arg(long, value_name = "AGE", default_value = "30d", value_parser = humantime::parse_duration)]
        older_than: Duration,
        /// Say what would be deleted, and change nothing
        #[arg(long)]
        dry_run: bool,
    },
}
