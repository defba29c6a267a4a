//! Power cuts on real file systems: before every step, after success, and after a kill and its retry.

use std::collections::HashSet;

use super::{Tally, sweep};
use crate::oracle::state::shape;
use crate::oracle::{Claim, Verdict};
use crate::rig::{Rig, Trial};
use crate::scenarios::{self, Scenario};
use crate::tracer::{Effect, Order, Point, Step};
use crate::tree::Fingerprint;
use crate::volume::{EXT4, Format, Volume, XFS};

#[test]
#[ignore = "needs root and loop devices"]
fn a_power_cut_on_ext4_leaves_old_or_new() {
    sweep("power cuts on ext4", scenarios::selected(), |scenario| {
        cut_everywhere(scenario, EXT4, Order::Proceed)
    });
}

#[test]
#[ignore = "needs root, loop devices and mkfs.xfs"]
fn a_power_cut_on_xfs_leaves_old_or_new() {
    sweep("power cuts on XFS", scenarios::selected(), |scenario| {
        cut_everywhere(scenario, XFS, Order::Proceed)
    });
}

/// `syncs` is what happens to the product's syncs. Only the disk is judged here, never the trace.
pub fn cut_everywhere(scenario: &'static Scenario, format: Format, syncs: Order) -> Tally {
    let volume = Volume::new(format);
    let rig = Rig::new(scenario, &volume.path);
    let mut cuts =
        Cuts { rig: &rig, volume: &volume, syncs, retried: HashSet::new(), killed: HashSet::new() };
    let mut tally = Tally::default();
    tally.record("cuts", "the end", cuts.cut(None));
    for Step { point, .. } in &rig.steps {
        tally.record("cuts", point, cuts.cut(Some(point)));
        if let Some(verdict) = cuts.kill_retry_and_cut(point).transpose() {
            tally.record("cuts after a kill and a retry", point, verdict);
        }
    }
    tally
}

struct Cuts<'a> {
    rig: &'a Rig,
    volume: &'a Volume,
    syncs: Order,
    /// The states that a cut has left, and that a kill has.
    retried: HashSet<(Fingerprint, Vec<String>, bool)>,
    killed: HashSet<Fingerprint>,
}

impl<'a> Cuts<'a> {
    fn reset(&self) -> Trial<'a> {
        let trial = self.rig.reset();
        self.volume.sync();
        trial
    }

    /// Runs as far as `point`, or to the end, and calls `there` before it kills the command.
    fn run_to(&self, point: Option<&Point>, there: impl Fn()) -> Verdict<crate::tracer::Trace> {
        let trace = self.rig.run(|step| match step.effect {
            _ if Some(&step.point) == point => {
                there();
                Order::Kill
            }
            Effect::Sync => self.syncs,
            _ => Order::Proceed,
        });
        match point {
            Some(point) if !trace.was_killed => return Err(format!("the run never came to {point}")),
            None if !Claim::of(&trace.run).is_success() => return Err(format!("{:?}", trace.run)),
            None => there(),
            Some(_) => {}
        }
        Ok(trace)
    }

    fn cut(&mut self, point: Option<&Point>) -> Verdict {
        let mut trial = self.reset();
        let trace = self.run_to(point, || self.volume.cut_power())?;
        self.volume.reboot();
        trial.judge(&trace)?;
        if self.retried.insert(trial.identity()) { trial.retry(|_| ()) } else { Ok(()) }
    }

    /// The retry sees work that the killed run never synced, and must not call that done as it is.
    /// Of the kills that leave one state, the first has synced least, so the others are left out.
    fn kill_retry_and_cut(&mut self, point: &Point) -> Verdict<Option<()>> {
        let mut trial = self.reset();
        trial.judge(&self.run_to(Some(point), || ())?)?;
        if trial.is_over() || !self.killed.insert(shape(&trial.tree)) {
            return Ok(None);
        }
        let retry = self.run_to(None, || self.volume.cut_power())?;
        self.volume.reboot();
        trial.judge(&retry).map(Some)
    }
}
