//! SIGKILL before every step, and again before the steps of the retry that follows.

use std::collections::HashSet;

use super::{Tally, sweep};
use crate::oracle::Verdict;
use crate::oracle::layout::is_download;
use crate::oracle::state::shape;
use crate::rig::{Rig, scratch};
use crate::scenarios;
use crate::tracer::Point;
use crate::tree::{Fingerprint, Tree};

#[test]
fn a_kill_at_any_step_leaves_old_or_new() {
    let quick = scenarios::selected().into_iter().filter(|scenario| scenario.is_quick).collect();
    sweep("kills", quick, |scenario| Search::new(&Rig::new(scenario, &scratch())).run(false));
}

#[test]
#[ignore = "needs minutes"]
fn so_does_a_second_kill_at_any_step_of_the_recovery() {
    sweep("kills", scenarios::selected(), |scenario| Search::new(&Rig::new(scenario, &scratch())).run(true));
}

/// The steps of a retry, each with the outline that the disk had before it.
type Recovery = Vec<(Point, Fingerprint)>;

struct Search<'a> {
    rig: &'a Rig,
    tally: Tally,
    /// The outline of each state that a kill has left.
    crashed: HashSet<Fingerprint>,
    /// The crashed states that have been retried.
    retried: HashSet<(Fingerprint, Vec<String>, bool)>,
}

impl<'a> Search<'a> {
    fn new(rig: &'a Rig) -> Self {
        Self { rig, tally: Tally::default(), crashed: HashSet::new(), retried: HashSet::new() }
    }

    fn run(mut self, twice: bool) -> Tally {
        let mut recoveries = Vec::new();
        for step in &self.rig.steps {
            let verdict = self.crash(&[&step.point], twice);
            recoveries
                .push((&step.point, self.tally.record("kills", &step.point, verdict).unwrap_or_default()));
        }
        if twice {
            self.kill_again(recoveries);
        }
        self.tally.count("states retried", self.retried.len());
        self.tally
    }

    fn kill_again(&mut self, recoveries: Vec<(&Point, Recovery)>) {
        // A killed process runs no more code, so a kill leaves the disk as the stopped process has it.
        // A step at which that is a state already tried needs no kill of its own.
        let is_exhaustive = std::env::var_os("FAULT_EXHAUSTIVE").is_some();
        for (first, recovery) in recoveries {
            self.tally.count("recovery steps", recovery.len());
            for (second, outline) in recovery {
                if self.crashed.insert(outline) || is_exhaustive {
                    let verdict = self.crash(&[first, &second], false);
                    self.tally.record("second kills", format!("{first}, then {second}"), verdict);
                }
            }
        }
    }

    /// Kills a run at each point in turn, and retries if that left a state not seen before.
    /// Only with `watch` is that retry recorded.
    fn crash(&mut self, points: &[&Point], watch: bool) -> Verdict<Recovery> {
        let (mut trial, mut recovery) = (self.rig.reset(), Vec::new());
        points.iter().try_for_each(|point| trial.kill_at(point))?;
        self.crashed.insert(outline(trial.tree.clone()));
        if self.retried.insert(trial.identity()) {
            trial.retry(|step| {
                recovery.extend(watch.then(|| (step.point.clone(), outline(Tree::read(self.rig.home())))));
            })?;
        }
        Ok(recovery)
    }
}

/// Nothing reads a dead script's folder, and it stays to the end of the retry, so with it every state
/// of one run would pair with every state of the other.
fn outline(mut tree: Tree) -> Fingerprint {
    tree.0.retain(|path, _| !is_download(path));
    shape(&tree)
}
