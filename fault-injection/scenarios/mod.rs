//! The one table of scenarios, which every kind of fault is applied to.

mod hosts;
mod memory;
mod releases;

use crate::oracle::Commit;
use crate::support::{Registry, Sandbox};

#[derive(Clone, Copy)]
pub struct Scenario {
    pub name: &'static str,
    /// Builds the old state, and gives the command.
    pub prepare: fn(&mut Stage) -> Vec<String>,
    /// The part of the old state that names inodes, and so is made again before each run.
    pub prelude: Option<fn(&Stage)>,
    /// The two states in words. They are checked against the fixtures, so that the run without
    /// faults, which the oracle compares with, is not taken on trust.
    pub old: &'static str,
    pub new: &'static str,
    pub commit: Commit,
    /// A part that `mutation_state` does not count here, by the end of its path.
    pub uncounted: Option<&'static str>,
    /// Off where the change is a side effect, and the report is about something else.
    pub is_reported: bool,
    pub repeat: Repeat,
    /// Whether it must succeed on a disk that has no free block.
    pub needs_no_space: bool,
    /// Whether plain `cargo test` includes it.
    pub is_quick: bool,
}

/// What the command does when it is run again after it has taken effect.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Repeat {
    Nothing,
    /// Nothing until it has printed its success. After that it goes back.
    Toggles,
    /// It adds its entry a second time.
    Adds,
}

const DEFAULT: Scenario = Scenario {
    name: "",
    prepare: |_| Vec::new(),
    prelude: None,
    old: "",
    new: "",
    commit: Commit::AllAtOnce,
    uncounted: None,
    is_reported: true,
    repeat: Repeat::Nothing,
    needs_no_space: false,
    is_quick: false,
};

/// A home folder, and what its scenario needs outside it.
pub struct Stage {
    pub sandbox: Sandbox,
    registry: Option<Registry>,
    programs: Option<tempfile::TempDir>,
}

impl Stage {
    pub fn inside(parent: &std::path::Path) -> Self {
        Self { sandbox: Sandbox::inside(parent), registry: None, programs: None }
    }
}

fn table() -> impl Iterator<Item = &'static Scenario> {
    // The slowest come first, so that none of them is left to run alone at the end.
    [releases::SCENARIOS, hosts::SCENARIOS, memory::SCENARIOS].into_iter().flatten()
}

/// All of them, or those whose names contain `FAULT_SCENARIO`.
pub fn selected() -> Vec<&'static Scenario> {
    let wanted = std::env::var("FAULT_SCENARIO").unwrap_or_default();
    let selected: Vec<_> = table().filter(|scenario| scenario.name.contains(&wanted)).collect();
    assert!(!selected.is_empty(), "no scenario's name contains `{wanted}`");
    selected
}

pub fn named(name: &str) -> &'static Scenario {
    table().find(|scenario| scenario.name == name).unwrap()
}

/// The built executable with these arguments, reporting in JSON.
fn mainframe(line: &str) -> Vec<String> {
    let program = crate::support::sandbox::executable("mainframe").display().to_string();
    [program].into_iter().chain(line.split_whitespace().chain(["--json"]).map(String::from)).collect()
}
