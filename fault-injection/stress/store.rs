//! Eight processes at a time work on one store for a minute, and are killed at random.

use std::collections::BTreeMap;
use std::fs;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use fastrand::Rng;

use super::{run_at_risk, seeded};
use crate::oracle::Claim;
use crate::oracle::layout::{Role, role};
use crate::oracle::records::pins;
use crate::oracle::state::State;
use crate::oracle::summary::{payload, summary};
use crate::rig::scratch;
use crate::support::{Release, Sandbox};
use crate::tree::Tree;

const WORKERS: usize = 8;
const DURATION: Duration = Duration::from_secs(60);
const VERSIONS: [&str; 4] = ["1.0.0", "2.0.0", "3.0.0", "4.0.0"];
/// Worker `n` alone moves the pin of host `n`, so it knows what the shared lock must say of it.
/// Everybody moves the last one.
const HOSTS: [&str; 5] = ["claude-code", "codex", "copilot", "gemini", "opencode"];
const SHARED: &str = HOSTS[4];
/// Nobody removes these, so their pins' generations must be there at every moment.
const KEPT: [&str; 2] = [HOSTS[0], HOSTS[1]];
/// What losing a race looks like. Any other error is a failure.
const REFUSALS: [&str; 5] = ["in-use", "target-present", "quarantine-not-found", "stale-pin", "pin-conflict"];

struct Store {
    sandbox: Sandbox,
    /// How often each result came.
    results: Mutex<BTreeMap<String, usize>>,
    /// Each slot that a removal has reported, with its host.
    slots: Mutex<Vec<(&'static str, String)>>,
    has_failed: AtomicBool,
}

#[test]
#[ignore = "needs a minute"]
fn eight_processes_with_random_kills_corrupt_nothing_and_lose_no_pin() {
    let (store, mut random, start) = (&Store::new(), seeded("store stress"), Instant::now());
    let goes_on = || start.elapsed() < DURATION && !store.has_failed.load(Ordering::Relaxed);
    std::thread::scope(|scope| {
        for number in 0..WORKERS {
            let own =
                HOSTS.get(number).filter(|host| **host != SHARED).map(|host| (*host, VERSIONS[0].into()));
            let mut worker = Worker { store, random: random.fork(), own };
            scope.spawn(move || {
                while goes_on() {
                    worker.act();
                }
            });
        }
        while goes_on() {
            store.inspect();
            std::thread::sleep(Duration::from_millis(250));
        }
    });

    for host in HOSTS {
        store.sandbox.json(&store.install(host)).ok();
    }
    store.sandbox.json("host prune --quarantine --yes").ok();
    let tree = store.inspect();
    let (summary, pins) = (summary(&tree), store.pins());
    assert!(pins.iter().all(|(host, version)| summary.contains(&format!("store {host} {version}"))));
    assert!(summary.len() <= 3 * HOSTS.len(), "more than a pin and two generations each: {summary:?}");
    assert_eq!(State::of(&tree).debris, [""; 0]);
    let results = store.results.lock().unwrap();
    println!("store stress: {} commands: {results:?}", results.values().sum::<usize>());
    for result in ["installed", "removed", "restored", "updated", "pruned", "killed"] {
        assert!(results.contains_key(result), "nothing was {result}");
    }
}

impl Store {
    fn new() -> Self {
        let sandbox = Sandbox::inside(&scratch());
        let store =
            Self { sandbox, results: Mutex::default(), slots: Mutex::default(), has_failed: false.into() };
        for host in HOSTS {
            for version in VERSIONS {
                let release = Release::new(host, version);
                release.write_to(&store.sandbox.root.join(format!("{host}-{version}")));
                release.write_to(&store.sandbox.root.join("all"));
            }
            store.sandbox.json(&store.update(host, VERSIONS[0])).expect("updated");
        }
        store
    }

    fn install(&self, host: &str) -> String {
        format!("host install {host} --package-dir {}/all --yes", self.sandbox.root.display())
    }

    fn update(&self, host: &str, version: &str) -> String {
        format!("host update {host} --package-dir {}/{host}-{version} --yes", self.sandbox.root.display())
    }

    fn pins(&self) -> BTreeMap<String, String> {
        pins(&fs::read(self.sandbox.user_lock()).unwrap())
    }

    /// Reads the store under its own lock, so that no name changes meanwhile.
    fn inspect(&self) -> Tree {
        let lock = fs::File::open(self.sandbox.data().join("lifecycle.lock")).unwrap();
        lock.lock().unwrap();
        let (tree, pins) = (Tree::read(&self.sandbox.home), self.pins());
        lock.unlock().unwrap();
        for path in tree.0.keys().filter(|path| matches!(role(path), Role::Generation | Role::Slot)) {
            assert_ne!(payload(&tree, path), "damaged", "{path}");
        }
        assert!(pins.keys().eq(HOSTS), "a pin is lost: {pins:?}");
        let summary = summary(&tree);
        for host in KEPT {
            assert!(summary.contains(&format!("store {host} {}", pins[host])), "{host} is gone: {summary:?}");
        }
        tree
    }
}

struct Worker<'a> {
    store: &'a Store,
    random: Rng,
    /// The host whose pin only this worker moves, and where it has left it.
    own: Option<(&'static str, String)>,
}

impl Worker<'_> {
    fn act(&mut self) {
        let (store, version) = (self.store, self.random.choice(VERSIONS).unwrap());
        let removable = self.random.choice(&HOSTS[KEPT.len()..]).unwrap();
        match (self.random.u8(..12), self.own.clone()) {
            (0..3, Some((host, before))) => {
                let claim = self.run(&store.update(host, version));
                let now = store.pins().remove(host).unwrap();
                assert!(now == version || (now == before && !claim.is_success()), "{host} is at {now}");
                self.own = Some((host, now));
            }
            (0..4, _) => _ = self.run(&store.update(SHARED, version)),
            (4..6, _) => {
                let host = self.random.choice(HOSTS).unwrap();
                self.run(&store.install(host));
            }
            (6..8, _) => {
                if let Claim::Success(report) = self.run(&format!("host remove {removable} --yes")) {
                    let slot = report["quarantine_id"].as_str().map(|id| (*removable, id.to_owned()));
                    store.slots.lock().unwrap().extend(slot);
                }
            }
            (8..11, _) => {
                let slot = store.slots.lock().unwrap().pop();
                if let Some((host, id)) = slot {
                    self.run(&format!("host restore {host} --quarantine-id {id} --yes"));
                }
            }
            _ => {
                let flag = self.random.choice(["", "--quarantine"]).unwrap();
                self.run(&format!("host prune {flag} --yes"));
            }
        }
        if let Some((host, version)) = &self.own {
            assert_eq!(&store.pins()[*host], version, "another process moved the pin of {host}");
        }
    }

    fn run(&mut self, line: &str) -> Claim {
        // Short commands have few steps, so early kills are the likelier.
        let longest = self.random.choice([8, 30, 80]).unwrap();
        let trace = run_at_risk(&self.store.sandbox, line, &mut self.random, longest);
        let claim = Claim::of(&trace.run);
        let result = match &claim {
            _ if trace.was_killed => Some("killed"),
            Claim::Success(report) => report["result"].as_str(),
            Claim::Failure(report) => report["error"]["code"].as_str().filter(|code| REFUSALS.contains(code)),
            Claim::Nothing => None,
        };
        let result = result.unwrap_or_else(|| panic!("`{line}` failed or hung: {:?}", trace.run));
        *self.store.results.lock().unwrap().entry(result.into()).or_default() += 1;
        claim
    }
}

impl Drop for Worker<'_> {
    fn drop(&mut self) {
        self.store.has_failed.fetch_or(std::thread::panicking(), Ordering::Relaxed);
    }
}
