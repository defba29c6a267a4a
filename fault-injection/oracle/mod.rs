//! The one judge of every scenario and every kind of fault. It reads the disk itself, and uses none
//! of the product's verification.

mod durability;
pub mod layout;
pub mod records;
mod release;
pub mod state;
pub mod summary;

pub use durability::Unsynced;
use layout::{JOURNAL, POINTER, RECEIPT};
use serde_json::Value;
use state::{Parts, State, differences};

use crate::scenarios::Scenario;
use crate::support::Run;
use crate::tree::Tree;

/// An error says which promise was broken.
pub type Verdict<T = ()> = Result<T, String>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    Old,
    New,
}

/// Where a command takes effect.
#[derive(Clone, Copy)]
pub enum Commit {
    /// Every part changes at one instant.
    AllAtOnce,
    /// The part whose path contains this decides. What the new state adds may come before it, and what
    /// only the old state needs may go after it.
    At(&'static str),
    /// The parts do not depend on each other. The state is new once all of them are.
    PartByPart,
}

pub struct Oracle {
    old: State,
    new: State,
    scenario: &'static Scenario,
}

/// What a command said of itself.
pub enum Claim {
    Nothing,
    Success(Value),
    Failure(Value),
}

impl Claim {
    pub fn of(run: &Run) -> Self {
        match run.stdout.lines().last().map(serde_json::from_str::<Value>) {
            Some(Ok(report)) if report["result"] == "error" => Self::Failure(report),
            Some(Ok(report)) => Self::Success(report),
            _ if run.code == Some(0) => Self::Success(Value::Null),
            _ => Self::Nothing,
        }
    }

    pub fn is_success(&self) -> bool {
        matches!(self, Self::Success(_))
    }
}

impl Oracle {
    pub fn new(old: &Tree, new: &Tree, scenario: &'static Scenario) -> Self {
        let (old, new) = (State::of(old), State::of(new));
        assert!(old.parts != new.parts, "the scenario changes nothing");
        Self { old, new, scenario }
    }

    /// The damaged copy that a repair has parked counts as being in quarantine.
    fn parts(&self, tree: &Tree) -> Parts {
        let State { mut parts, parked, .. } = State::of(tree);
        parts.extend(parked.into_iter().filter(|(name, _)| self.new.parts.contains_key(name)));
        parts
    }

    /// The state is wholly old or wholly new.
    pub fn side(&self, tree: &Tree) -> Verdict<Side> {
        let parts = self.parts(tree);
        let (mut not_old, mut not_new) =
            (differences(&parts, &self.old.parts), differences(&parts, &self.new.parts));
        if let Some(name) = not_old.intersection(&not_new).next() {
            return Err(format!("{name} is neither old nor new"));
        }
        if let Commit::PartByPart = self.scenario.commit {
            release::running(tree)?;
        } else {
            release::check(tree)?;
        }
        if matches!(self.scenario.commit, Commit::At(RECEIPT)) && tree.0.contains_key(JOURNAL) {
            // The pointer follows the receipt, as soon as any command has read the journal.
            not_old.remove(POINTER);
            not_new.remove(POINTER);
        }
        let mixed = || format!("the state is mixed: {not_old:?} changed, and {not_new:?} did not");
        match self.scenario.commit {
            _ if not_new.is_empty() => Ok(Side::New),
            _ if not_old.is_empty() => Ok(Side::Old),
            Commit::AllAtOnce => Err(mixed()),
            Commit::PartByPart => Ok(Side::Old),
            Commit::At(decider) => {
                let (side, strays, whole) = match not_old.iter().any(|name| name.contains(decider)) {
                    true => (Side::New, &not_new, &self.new.parts),
                    false => (Side::Old, &not_old, &self.old.parts),
                };
                if strays.iter().any(|name| whole.contains_key(*name)) { Err(mixed()) } else { Ok(side) }
            }
        }
    }

    /// As [`Oracle::side`], and what the run said is true of what it did.
    pub fn judge(&self, before: &Tree, claim: &Claim, after: &Tree) -> Verdict<Side> {
        let side = self.side(after)?;
        if claim.is_success() && side != Side::New {
            return Err("success was printed, but the state is old".into());
        }
        let [had_journal, has_journal] = [before, after].map(|tree| tree.0.contains_key(JOURNAL));
        if claim.is_success() && has_journal {
            return Err("success was printed, but a journal is pending".into());
        }
        let (Claim::Success(report) | Claim::Failure(report)) = claim else { return Ok(side) };
        let (before, after) = (self.parts(before), self.parts(after));
        let mut changed = differences(&before, &after);
        changed.retain(|name| self.scenario.uncounted.is_none_or(|end| !name.ends_with(end)));
        let is_true = match (report["mutation_state"].as_str(), report["changed"].as_bool()) {
            (Some("unchanged"), Some(false)) => changed.is_empty(),
            (Some("changed"), Some(true)) => !changed.is_empty() || had_journal != has_journal,
            (Some("uncertain"), None) => !claim.is_success(),
            _ => report.is_null(),
        };
        if is_true { Ok(side) } else { Err(format!("{changed:?} changed, but the report is {report}")) }
    }

    /// Everything is as a run without faults leaves it: nothing leaked, nothing lost.
    pub fn finished(&self, tree: &Tree) -> Verdict {
        let state = State::of(tree);
        let mut wrong = differences(&state.parts, &self.new.parts);
        wrong.extend(differences(&state.bookkeeping, &self.new.bookkeeping));
        wrong.extend(state.debris.iter().chain(state.parked.keys()).map(String::as_str));
        wrong.extend(state.has_journal.then_some(JOURNAL));
        if wrong.is_empty() { Ok(()) } else { Err(format!("leaked or lost: {wrong:?}")) }
    }
}
