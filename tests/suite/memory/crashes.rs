//! Kills, torn writes and damage.

use std::collections::BTreeMap;
use std::fs;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::time::{Duration, Instant};

use super::*;

const WRITERS: u64 = 16;
const ROUNDS: usize = 24;

/// Kills about one run in three, at a moment within the time that the last whole run took.
fn run_or_kill(sandbox: &Sandbox, words: &[&str], random: &mut fastrand::Rng, usual: &mut Duration) -> Run {
    let start = Instant::now();
    let mut child = sandbox.command("awm --json --session s").args(words).spawn().unwrap();
    if random.u8(..3) == 0 {
        std::thread::sleep(usual.mul_f64(random.f64()));
        child.kill().unwrap();
    }
    let run = Run::wait(child);
    assert!(matches!(run.code, None | Some(0)) && run.stderr.is_empty(), "{run:#?}");
    if run.code.is_some() {
        *usual = start.elapsed();
    }
    run
}

#[test]
fn sixteen_writers_lose_nothing_to_compaction_and_kills() {
    let sandbox = Sandbox::new();
    sandbox.run("awm init s").ok();
    let (is_done, compactions, kills) = (AtomicBool::new(false), AtomicUsize::new(0), AtomicUsize::new(0));
    let compact = |seed| {
        let (mut random, mut usual) = (fastrand::Rng::with_seed(seed), Duration::ZERO);
        while !is_done.load(Relaxed) {
            let run = run_or_kill(&sandbox, &["compact"], &mut random, &mut usual);
            compactions.fetch_add(run.stdout.matches("\"compacted\"").count(), Relaxed);
        }
    };
    // Gives the acknowledged discoveries, and the last acknowledged round of the writer's own key.
    let write = |writer| {
        let (mut random, mut usual) = (fastrand::Rng::with_seed(writer), Duration::ZERO);
        let (mut stored, mut last) = (Vec::new(), None);
        for round in 0..ROUNDS {
            let text = format!("{writer} {round} {}", "x".repeat(random.usize(..9000)));
            let mut is_stored = |words: &[&str]| {
                let run = run_or_kill(&sandbox, words, &mut random, &mut usual);
                kills.fetch_add(run.code.is_none().into(), Relaxed);
                run.stdout.contains("\"stored\"")
            };
            stored.extend(is_stored(&["discovery", &text]).then_some(text));
            last =
                is_stored(&["checkpoint", &writer.to_string(), &round.to_string()]).then_some(round).or(last);
        }
        (stored, last)
    };
    let written: Vec<_> = std::thread::scope(|scope| {
        let _compactors = [100, 101].map(|seed| scope.spawn(move || compact(seed)));
        let writers: Vec<_> = (0..WRITERS).map(|writer| scope.spawn(move || write(writer))).collect();
        let written: Vec<_> = writers.into_iter().map(|writer| writer.join()).collect();
        is_done.store(true, Relaxed);
        written
    });
    assert!(compactions.load(Relaxed) >= 2 && kills.load(Relaxed) >= 16, "{compactions:?} {kills:?}");

    let export = sandbox.json("awm export --session s").ok();
    assert_eq!(export.stderr, "");
    let (entries, mut copies) = (export.lines(), BTreeMap::<&str, usize>::new());
    for entry in entries.iter().filter(|entry| entry["kind"] == "discovery") {
        *copies.entry(entry["value"].as_str().unwrap()).or_default() += 1;
    }
    assert!(copies.values().all(|count| *count == 1));
    for (writer, (stored, last)) in written.into_iter().map(Result::unwrap).enumerate() {
        assert!(
            !stored.is_empty() && stored.iter().all(|text| copies.contains_key(&**text)),
            "writer {writer}"
        );
        let kept = sandbox.run(&format!("awm get --session s {writer}")).ok().stdout;
        assert!(kept.trim().parse().ok() >= last, "writer {writer}");
    }
}

#[test]
fn a_torn_write_is_no_entry_and_harms_no_other() {
    let sandbox = Sandbox::new();
    let log = root(&sandbox).join("s/log");
    sandbox.run("awm --session s checkpoint k old").ok();
    let whole = fs::read(&log).unwrap().len();
    awm(&sandbox, &["--session", "s", "checkpoint", "k", &"torn".repeat(3000)]).ok();
    let bytes = fs::read(&log).unwrap();
    for cut in [whole + 1, whole + 30, whole + 4096, whole + 9000, bytes.len() - 1] {
        fs::write(&log, &bytes[..cut]).unwrap();
        assert_eq!(sandbox.run("awm --session s get k").stdout, "old\n");
        sandbox.run("awm --session s checkpoint next v").ok();
        let export = sandbox.run("awm --session s export");
        assert_eq!(
            (&*export.stdout, &*export.stderr),
            ("checkpoint \"next\" \"v\"\ncheckpoint \"k\" \"old\"\n", "")
        );
    }
}

#[test]
fn damage_is_reported_and_set_aside() {
    let sandbox = Sandbox::new();
    let log = root(&sandbox).join("s/log");
    for key in ["a", "b", "c"] {
        sandbox.run(&format!("awm --session s checkpoint {key} value-{key}")).ok();
    }
    let rot = "\0".repeat(300_000);
    fs::write(&log, fs::read_to_string(&log).unwrap().replace("value-b", &format!("value-B{rot}"))).unwrap();
    let run = sandbox.json("awm --session s context").ok();
    assert!(keys(&run.json()) == ["c", "a"] && run.stderr.contains("damaged"), "{run:#?}");
    assert!(sandbox.run("awm --session s compact").ok().stdout.contains("s/damaged"));
    assert!(fs::read_to_string(log.with_file_name("damaged")).unwrap().ends_with(&format!("value-B{rot}\n")));
    let run = sandbox.json("awm --session s context").ok();
    assert!(keys(&run.json()) == ["c", "a"] && run.stderr.is_empty());
}

#[test]
fn context_compacts_a_log_that_is_mostly_outdated() {
    let sandbox = Sandbox::new();
    let size = || fs::metadata(root(&sandbox).join("s/log")).unwrap().len();
    for letter in b'a'..=b't' {
        from_stdin(&sandbox, "--session s checkpoint k -", &[letter; 60_000]).expect("stored");
    }
    assert!(size() > 1_200_000);
    sandbox.run("awm --session s context").ok();
    assert!(size() < 61_000 && sandbox.run("awm --session s get k --raw").stdout == "t".repeat(60_000));
}

#[test]
#[ignore = "needs strace"]
fn a_write_whose_sync_fails_is_not_acknowledged_or_kept() {
    let sandbox = Sandbox::new();
    sandbox.run("awm checkpoint k old").ok();
    for sync in [1, 2] {
        let failing = ["strace", "-o/dev/null", &format!("-einject=fsync:error=EIO:when={sync}")];
        Run::of(&mut sandbox.wrapped(&failing, "awm --json checkpoint k new")).refused_for("disk", "sync");
        assert_eq!(sandbox.run("awm get k").stdout, "old\n");
    }
}
