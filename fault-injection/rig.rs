//! One scenario, set up in a home folder and ready to be broken again and again.
//!
//! A crashed state is always reached by running into it. A copy would have other inodes, which
//! restore records and journals notice.

use std::path::{Path, PathBuf};

use rustix::fs::StatVfsMountFlags;

use crate::oracle::state::shape;
use crate::oracle::summary::summary;
use crate::oracle::{Claim, Oracle, Side, Unsynced, Verdict};
use crate::scenarios::{Repeat, Scenario, Stage};
use crate::tracer::{Order, Point, Step, Trace, trace};
use crate::tree::{Fingerprint, Tree};

pub struct Rig {
    pub scenario: &'static Scenario,
    pub oracle: Oracle,
    /// The steps of a run without faults, or those whose names contain `FAULT_POINT`.
    pub steps: Vec<Step>,
    stage: Stage,
    command: Vec<String>,
    prepared: Tree,
}

/// The home folder between one reset and the next. Every run in it is judged.
pub struct Trial<'a> {
    rig: &'a Rig,
    pub tree: Tree,
    pub side: Side,
    unsynced: Unsynced,
    /// Whether any run has printed success.
    reported: bool,
}

/// Memory where there is some that programs may run from, since syncs cost nothing there.
pub fn scratch() -> PathBuf {
    let memory = Path::new("/dev/shm");
    let unfit = StatVfsMountFlags::NOEXEC | StatVfsMountFlags::RDONLY;
    let is_fit = rustix::fs::statvfs(memory).is_ok_and(|mount| !mount.f_flag.intersects(unfit));
    if is_fit { memory.into() } else { std::env::temp_dir() }
}

impl Rig {
    pub fn new(scenario: &'static Scenario, parent: &Path) -> Self {
        let mut stage = Stage::inside(parent);
        let command = (scenario.prepare)(&mut stage);
        let prepared = Tree::read(&stage.sandbox.home);
        scenario.prelude.inspect(|prelude| prelude(&stage));
        let old = Tree::read(&stage.sandbox.home);
        let clean = run(&stage, &command, |_| Order::Proceed);
        clean.run.ok();
        let new = Tree::read(&stage.sandbox.home);
        let words = [&old, &new].map(|tree| summary(tree).join(", "));
        assert_eq!(words, [scenario.old, scenario.new], "{}", scenario.name);
        let oracle = Oracle::new(&old, &new, scenario);
        let (mut steps, wanted) = (clean.steps, std::env::var("FAULT_POINT").unwrap_or_default());
        steps.retain(|step| step.point.to_string().contains(&wanted));
        Self { scenario, oracle, steps, stage, command, prepared }
    }

    pub fn home(&self) -> &Path {
        &self.stage.sandbox.home
    }

    /// Puts the old state back.
    pub fn reset(&self) -> Trial<'_> {
        self.prepared.write(self.home());
        self.scenario.prelude.inspect(|prelude| prelude(&self.stage));
        let unsynced = Unsynced::none(self.home(), self.scenario.commit);
        Trial { rig: self, tree: Tree::read(self.home()), side: Side::Old, unsynced, reported: false }
    }

    /// Runs the command, and judges nothing.
    pub fn run(&self, decide: impl FnMut(&Step) -> Order) -> Trace {
        run(&self.stage, &self.command, decide)
    }
}

fn run(stage: &Stage, words: &[String], decide: impl FnMut(&Step) -> Order) -> Trace {
    let mut command = stage.sandbox.program(&words[0]);
    command.args(&words[1..]);
    trace(command, &stage.sandbox.home, decide)
}

impl Trial<'_> {
    /// Runs the command, then judges the disk, the report and the order of the syncs.
    pub fn run(&mut self, decide: impl FnMut(&Step) -> Order) -> Verdict<Trace> {
        let trace = self.rig.run(decide);
        self.judge(&trace)?;
        self.unsynced.follow(&trace.steps, &self.claim(&trace))?;
        Ok(trace)
    }

    /// Judges the disk as it is now against what `trace` reported.
    pub fn judge(&mut self, trace: &Trace) -> Verdict {
        if !trace.was_killed && !matches!(trace.run.code, Some(0 | 1)) {
            return Err(format!("the command crashed or hung: {:?}", trace.run));
        }
        let (claim, tree) = (self.claim(trace), Tree::read(self.rig.home()));
        let side = self.rig.oracle.judge(&self.tree, &claim, &tree)?;
        self.reported |= claim.is_success();
        (self.tree, self.side) = (tree, side);
        Ok(())
    }

    fn claim(&self, trace: &Trace) -> Claim {
        if self.rig.scenario.is_reported { Claim::of(&trace.run) } else { Claim::Nothing }
    }

    pub fn kill_at(&mut self, point: &Point) -> Verdict {
        let trace = self.run(|step| if step.point == *point { Order::Kill } else { Order::Proceed })?;
        if trace.was_killed { Ok(()) } else { Err(format!("the run never came to {point}")) }
    }

    /// Whether running the command again would be a new request, and no retry.
    pub fn is_over(&self) -> bool {
        match self.rig.scenario.repeat {
            Repeat::Nothing => false,
            Repeat::Toggles => self.reported,
            Repeat::Adds => self.side == Side::New,
        }
    }

    /// Runs the command again, which must finish the work. `watch` is called before each step.
    pub fn retry(&mut self, mut watch: impl FnMut(&Step)) -> Verdict {
        let mut attempt = || {
            match self.rig.scenario.repeat {
                Repeat::Toggles if self.is_over() => return self.toggle_back(),
                Repeat::Adds if self.is_over() => return self.rig.oracle.finished(&self.tree),
                _ => {}
            }
            let trace = self.run(|step| {
                watch(step);
                Order::Proceed
            })?;
            if trace.run.code != Some(0) {
                return Err(format!("{:?}", trace.run));
            }
            self.rig.oracle.finished(&self.tree)
        };
        attempt().map_err(|broken| format!("in the retry: {broken}"))
    }

    /// Two more runs come back to the new state, unless the first only finishes the last one.
    fn toggle_back(&mut self) -> Verdict {
        for _ in 0..2 {
            self.rig.run(|_| Order::Proceed).run.ok();
            self.tree = Tree::read(self.rig.home());
            if self.rig.oracle.side(&self.tree)? == Side::New {
                break;
            }
        }
        self.rig.oracle.finished(&self.tree)
    }

    /// Equal for two trials from which everything would go on alike.
    pub fn identity(&self) -> (Fingerprint, Vec<String>, bool) {
        (shape(&self.tree), self.unsynced.at_risk(), self.is_over())
    }
}
