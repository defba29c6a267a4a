//! Ctrl-C and TERM.

use std::time::Instant;

use mainframe::disk::{Access, Dir};
use rustix::process::Signal;

use super::{DOWNLOAD, serve, served};
use crate::support::sandbox::signal;
use crate::support::tarball::noise;
use crate::support::{Fault, Release, Run, Sandbox, wait_until};

#[test]
fn a_signal_ends_a_stalled_download() {
    for (sent, exit) in [(Signal::INT, 130), (Signal::TERM, 143)] {
        let (_, registry, sandbox) = served();
        registry.inject([Fault::Stall(10)]);
        let child = sandbox.start(DOWNLOAD);
        wait_until("the stall", || registry.state().stalled == 1);
        signal(&child, sent);
        let run = Run::wait(child);
        let report = run.json();
        assert_eq!((run.code, &report["error"]["code"]), (Some(exit), &"interrupted".into()));
        assert_eq!((&report["mutation_state"], registry.state().requests.len()), (&"unchanged".into(), 1));
        sandbox.assert_no_debris();
    }
}

#[test]
fn an_interrupted_remove_still_reports_its_quarantine_id() {
    let sandbox = Sandbox::with_installed(&Release::new("codex", "1.0.0"));
    let lock = Dir::open(&sandbox.data()).unwrap().open_writable("lifecycle.lock").unwrap();
    assert!(lock.try_lock(Access::Exclusive).unwrap());
    let mut child = sandbox.start("host remove codex --yes");
    std::io::Read::read_exact(child.stderr.as_mut().unwrap(), &mut [0]).unwrap();
    signal(&child, Signal::INT);
    let report = Run::wait(child).json();
    assert!(report["quarantine_id"].as_str().unwrap().starts_with("removed.") && report["changed"] == false);
}

#[test]
fn a_signal_at_any_moment_leaves_a_true_report_and_a_clear_way() {
    let files = |tarball| {
        (0..20).fold(tarball, |all: crate::support::Tarball, n| {
            all.file(format!("package/{n}"), noise(n, 100_000))
        })
    };
    let (release, registry, sandbox) = serve(Release::new("codex", "1.0.0").with(files));
    let start = Instant::now();
    sandbox.json(DOWNLOAD).ok();
    let (whole, mut interrupted) = (start.elapsed(), 0);
    // Past the end too, and on until enough signals have landed, whatever the machine's load.
    for step in (0..400).map(|step| step % 24) {
        let sandbox = Sandbox::using(&registry);
        sandbox.pin(&release);
        let child = sandbox.start(DOWNLOAD);
        std::thread::sleep(whole * step / 20);
        signal(&child, if step % 2 == 0 { Signal::INT } else { Signal::TERM });
        let run = Run::wait(child);
        let is_ready = sandbox.state("codex") == "1.0.0 ready";
        match run.code {
            Some(0) => assert!(is_ready && run.json()["result"] == "installed"),
            Some(code) => {
                interrupted += 1;
                assert_eq!(
                    (code, &run.json()["result"]),
                    (if step % 2 == 0 { 130 } else { 143 }, &"error".into())
                );
                assert_eq!(run.json()["changed"], is_ready);
            }
            None => assert!(run.stdout.is_empty() && !is_ready, "it died after its handler was set"),
        }
        sandbox.assert_no_debris();
        sandbox.json(DOWNLOAD).expect(if is_ready { "already-installed" } else { "installed" });
        if step == 23 && interrupted >= 8 {
            return;
        }
    }
    panic!("too few signals landed");
}
