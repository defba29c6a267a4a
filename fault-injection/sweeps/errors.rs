//! ENOSPC and EIO at every step: once, and from then on.

use std::collections::HashSet;

use super::{Tally, sweep};
use crate::oracle::{Claim, Verdict};
use crate::rig::{Rig, Trial, scratch};
use crate::scenarios;
use crate::tracer::{Effect, Order, Point, Step};

#[derive(Clone, Copy)]
struct Fault {
    name: &'static str,
    error: i32,
    /// The code that a failure must be reported with.
    code: &'static str,
    lasts: bool,
    /// Half of one write gets through first, as when the disk fills in the middle of it.
    tears: bool,
}

const FULL: Fault =
    Fault { name: "ENOSPC once", error: libc::ENOSPC, code: "disk-full", lasts: false, tears: false };
const BROKEN: Fault = Fault { name: "EIO once", error: libc::EIO, code: "disk", ..FULL };
const FAULTS: [Fault; 5] = [
    FULL,
    BROKEN,
    Fault { name: "ENOSPC from then on", lasts: true, ..FULL },
    Fault { name: "EIO from then on", lasts: true, ..BROKEN },
    Fault { name: "torn writes", lasts: true, tears: true, ..FULL },
];

#[test]
fn a_disk_error_at_any_step_is_reported_truly() {
    let quick = scenarios::selected().into_iter().filter(|scenario| scenario.is_quick).collect();
    sweep("disk errors", quick, |scenario| inject(&Rig::new(scenario, &scratch()), &[BROKEN]));
}

#[test]
#[ignore = "needs minutes"]
fn so_is_every_kind_of_disk_error_in_every_scenario() {
    sweep("disk errors", scenarios::selected(), |scenario| inject(&Rig::new(scenario, &scratch()), &FAULTS));
}

fn inject(rig: &Rig, faults: &[Fault]) -> Tally {
    let (mut tally, mut retried) = (Tally::default(), HashSet::new());
    for fault in faults {
        for Step { point, .. } in rig.steps.iter().filter(|step| !fault.tears || can_tear(step)) {
            let mut trial = rig.reset();
            let verdict = fail_at(&mut trial, point, fault)
                .and_then(|()| if retried.insert(trial.identity()) { trial.retry(|_| ()) } else { Ok(()) });
            tally.record(fault.name, point, verdict);
        }
    }
    tally
}

fn can_tear(step: &Step) -> bool {
    step.effect == Effect::Write && ["write", "pwrite64"].contains(&step.point.call)
}

fn fail_at(trial: &mut Trial<'_>, point: &Point, fault: &Fault) -> Verdict {
    let mut has_begun = false;
    let trace = trial.run(|step| {
        let is_first = step.point == *point;
        has_begun |= is_first;
        match is_first {
            true if fault.tears => Order::Halve,
            true => Order::Fail(fault.error),
            // The report must still get out, or there would be nothing to judge.
            false if has_begun && fault.lasts && step.effect != Effect::Print => Order::Fail(fault.error),
            false => Order::Proceed,
        }
    })?;
    match Claim::of(&trace.run) {
        _ if !has_begun => Err(format!("the run never came to {point}")),
        Claim::Failure(report) if report["error"]["code"] != fault.code || trace.run.code != Some(1) => {
            Err(format!("the cause is not named as {}: {:?}", fault.code, trace.run))
        }
        Claim::Nothing if trace.run.stderr.is_empty() => Err("it failed without a word".into()),
        _ => Ok(()),
    }
}
