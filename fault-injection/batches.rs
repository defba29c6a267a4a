//! An install with enough files to be synced in several batches. It has too many steps for the sweeps.

use crate::oracle::{Claim, Commit, Unsynced};
use crate::rig::scratch;
use crate::support::{Release, Sandbox};
use crate::tracer::{Effect, Order, Step, Trace, trace};

fn install(decide: impl FnMut(&Step) -> Order) -> (Sandbox, Trace) {
    let sandbox = Sandbox::inside(&scratch());
    let release = Release::new("codex", "1.0.0").with(|tarball| {
        (0..200).fold(tarball, |tarball, n| tarball.file(format!("package/{}/{n}", n % 70), "x"))
    });
    sandbox.pin(&release);
    release.write_to(&sandbox.root);
    let trace =
        trace(sandbox.command("host install codex --package-dir .. --yes --json"), &sandbox.home, decide);
    (sandbox, trace)
}

#[test]
fn every_batch_is_synced_before_publication_and_a_failure_in_any_stops_it() {
    let (sandbox, whole) = install(|_| Order::Proceed);
    whole.run.expect("installed");
    let mut unsynced = Unsynced::none(&sandbox.home, Commit::AllAtOnce);
    assert_eq!(unsynced.follow(&whole.steps, &Claim::of(&whole.run)), Ok(()));

    let is_of_payload = |step: &&Step| step.effect == Effect::Sync && step.point.path.contains("/payload");
    let syncs: Vec<_> = whole.steps.iter().filter(is_of_payload).collect();
    assert!(syncs.len() > 270, "{}", syncs.len());
    for Step { point, .. } in syncs.into_iter().step_by(45) {
        let (sandbox, broken) =
            install(|step| if step.point == *point { Order::Fail(libc::EIO) } else { Order::Proceed });
        broken.run.refused("disk");
        assert_eq!(sandbox.status("codex")["managed"]["state"], "absent", "{point}");
        sandbox.assert_no_debris();
    }
}
