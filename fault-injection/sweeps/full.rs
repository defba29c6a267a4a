//! File systems that are really full, and then have a little more room each time.

use std::fs::File;
use std::os::unix::fs::FileExt;

use rustix::fs::{FallocateFlags, fallocate};

use super::{Tally, sweep};
use crate::oracle::{Claim, Verdict};
use crate::rig::Rig;
use crate::scenarios::{self, Scenario};
use crate::tracer::Order;
use crate::volume::{EXT4, Format, Volume, XFS};

const BLOCK: u64 = 4096;

#[test]
#[ignore = "needs root, loop devices and mkfs.xfs"]
fn on_a_full_disk_remove_and_prune_work_and_the_rest_fails_cleanly() {
    for format in [EXT4, XFS] {
        sweep(&format!("full {}", format.name), scenarios::selected(), |scenario| squeeze(scenario, format));
    }
}

fn squeeze(scenario: &'static Scenario, format: Format) -> Tally {
    let volume = Volume::new(format);
    let (rig, mut tally) = (Rig::new(scenario, &volume.path), Tally::default());
    let mut room = 0;
    while tally.record("sizes", format!("{room} free blocks"), attempt(&rig, &volume, room)) == Some(false) {
        room += 1 + room / 8;
    }
    tally
}

/// Whether the command succeeds with `room` free blocks. Either way, a retry with space must finish.
fn attempt(rig: &Rig, volume: &Volume, room: u64) -> Verdict<bool> {
    let mut trial = rig.reset();
    let ballast = fill(volume, room);
    let run = trial.run(|_| Order::Proceed)?.run;
    ballast.set_len(0).unwrap();
    volume.sync();
    let succeeded = run.code == Some(0);
    match Claim::of(&run) {
        _ if rig.scenario.needs_no_space && !succeeded => return Err(format!("it needs space: {run:?}")),
        Claim::Failure(report) if report["error"]["code"] != "disk-full" => {
            return Err(format!("the cause is not named: {report}"));
        }
        _ => trial.retry(|_| ())?,
    }
    Ok(succeeded)
}

/// Takes every block, until one more byte is refused, and gives `room` of them back.
fn fill(volume: &Volume, room: u64) -> File {
    let (ballast, mut size) = (File::create(volume.path.join("ballast")).unwrap(), 0);
    // Blocks of deleted files come free only once the deletion is on the disk.
    volume.sync();
    for chunk in (0..16).rev().map(|power| BLOCK << power) {
        while fallocate(&ballast, FallocateFlags::empty(), size, chunk).is_ok() {
            size += chunk;
        }
    }
    let refusal = loop {
        match ballast.write_all_at(b"x", size) {
            Ok(()) => size += BLOCK,
            Err(refusal) => break refusal,
        }
    };
    assert_eq!(refusal.kind(), std::io::ErrorKind::StorageFull);
    ballast.set_len(size.checked_sub(room * BLOCK).expect("the command fits on an empty volume")).unwrap();
    volume.sync();
    ballast
}
