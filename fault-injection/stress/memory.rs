//! Sixteen writers append to one memory while two compactions run again and again.

use std::collections::BTreeSet;

use fastrand::Rng;

use super::{run_at_risk, seeded};
use crate::oracle::Claim;
use crate::oracle::records::entries;
use crate::rig::scratch;
use crate::support::Sandbox;

const WRITERS: usize = 16;
const ROUNDS: usize = 10;

#[test]
fn every_acknowledged_entry_is_there_once() {
    let (sandbox, mut random) = (&Sandbox::inside(&scratch()), seeded("memory stress"));
    sandbox.json("awm init work").ok();
    let jobs = (0..WRITERS).map(|writer| (writer, random.fork())).collect();
    let is_over = &std::sync::atomic::AtomicBool::new(false);
    let (acknowledged, compactions) = std::thread::scope(|scope| {
        let compactors = [random.fork(), random.fork()].map(|mut random| {
            scope.spawn(move || {
                let rounds = (0..).take_while(|_| !is_over.load(std::sync::atomic::Ordering::Relaxed));
                let runs = rounds.map(|_| run(sandbox, "compact", &mut random));
                runs.filter(|claim| matches!(claim, Claim::Success(it) if it["changed"] == true)).count()
            })
        });
        let writers =
            scope.spawn(|| mainframe::parallel::map(jobs, WRITERS, |job| write(sandbox, job))).join();
        is_over.store(true, std::sync::atomic::Ordering::Relaxed);
        (writers.unwrap(), compactors.map(|compactor| compactor.join().unwrap()).iter().sum::<usize>())
    });

    let log = entries(&std::fs::read(sandbox.home.join(".local/state/mainframe/memory/work/log")).unwrap());
    assert_eq!(log.iter().collect::<BTreeSet<_>>().len(), log.len(), "an entry is there twice: {log:?}");
    assert!(!log.contains(&"damaged".into()));
    for (writer, (discoveries, last_round)) in acknowledged.iter().enumerate() {
        assert!(discoveries.iter().all(|entry| log.contains(entry)), "one of {discoveries:?} is lost");
        let prefix = format!("checkpoint writer-{writer}=");
        let newest = log.iter().rev().find_map(|entry| entry.strip_prefix(&prefix)?.parse().ok());
        assert!(newest >= *last_round, "{prefix}{last_round:?} is lost");
    }
    println!("memory stress: {} entries, {compactions} compactions", log.len());
    assert!(compactions > 0);
}

/// Gives the discoveries that were acknowledged, and the last round whose checkpoint was.
fn write(sandbox: &Sandbox, (writer, mut random): (usize, Rng)) -> (Vec<String>, Option<usize>) {
    let (mut discoveries, mut last_round) = (Vec::new(), None);
    for round in 0..ROUNDS {
        let discovery = format!("discovery {writer}-{round}");
        if run(sandbox, &discovery, &mut random).is_success() {
            discoveries.push(discovery);
        }
        // Each replaces the last, which gives compaction something to drop.
        if run(sandbox, &format!("checkpoint writer-{writer} {round}"), &mut random).is_success() {
            last_round = Some(round);
        }
    }
    (discoveries, last_round)
}

fn run(sandbox: &Sandbox, verb: &str, random: &mut Rng) -> Claim {
    let trace = run_at_risk(sandbox, &format!("awm {verb} --session work"), random, 12);
    assert!(trace.was_killed || trace.run.code == Some(0), "{:?}", trace.run);
    Claim::of(&trace.run)
}
