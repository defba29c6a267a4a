//! Times `exec` and `awm` as whole processes: `cargo bench --bench runtime`.
//!
//! The commands of one table take turns, so that load falls on all alike. It exits 1 if a median misses
//! its target.

#![allow(
    clippy::unwrap_used,
    clippy::expect_used,
    clippy::panic,
    clippy::disallowed_methods,
    clippy::print_stdout
)]

#[path = "../tests/support/mod.rs"]
mod support;

use std::io::Write;
use std::path::Path;
use std::process::{Command, ExitCode, Stdio};
use std::time::Instant;

use mainframe::memory::{Entry, Importance, Kind};
use support::{Run, Sandbox, words};

/// A label, the command, and the most milliseconds that it may take.
type Case = (String, Command, Option<f64>);

fn mainframe(sandbox: &Sandbox, line: &str, target: Option<f64>) -> Case {
    (line.into(), sandbox.command(line), target)
}

fn other(sandbox: &Sandbox, line: &str) -> Case {
    let mut command = sandbox.program(words(line)[0]);
    command.args(&words(line)[1..]);
    (format!("({line})"), command, None)
}

/// With `is_added`, a target applies to the time beyond the first case's. Gives whether all were met.
fn table(title: &str, rounds: usize, is_added: bool, mut cases: Vec<Case>) -> bool {
    let mut times = vec![Vec::new(); cases.len()];
    for _ in 0..rounds {
        for ((label, command, _), times) in cases.iter_mut().zip(&mut times) {
            let start = Instant::now();
            let output = command.stderr(Stdio::inherit()).output().unwrap();
            times.push(start.elapsed().as_secs_f64() * 1e3);
            assert!(output.status.success(), "{label}");
        }
    }
    times.iter_mut().for_each(|times| times.sort_by(f64::total_cmp));
    println!("\n{title:62}  least  median     p95  (ms)");
    let (base, mut is_met) = (if is_added { times[0][rounds / 2] } else { 0.0 }, true);
    for ((label, _, target), times) in cases.iter().zip(&times) {
        let median = times[rounds / 2];
        let is_within = target.is_none_or(|target| median - base < target);
        let verdict =
            target.map(|target| format!("{} {target}", if is_within { "within" } else { "MISSES" }));
        let added = (is_added && target.is_some()).then(|| format!("adds {:.2}, ", median - base));
        let remark = added.unwrap_or_default() + &verdict.unwrap_or_default();
        println!("{label:62}{:7.2} {median:7.2} {:7.2}  {remark}", times[0], times[rounds * 95 / 100]);
        is_met &= is_within;
    }
    is_met
}

fn exec(sandbox: &Sandbox) -> bool {
    let mut cases = vec![other(sandbox, "/bin/true"), other(sandbox, "timeout 60 /bin/true")];
    for flags in ["", "--net none --strict ", "--timeout 60s ", "--json "] {
        cases.push(mainframe(sandbox, &format!("exec {flags}-- /bin/true"), Some(5.0)));
    }
    cases.push(mainframe(sandbox, "version", None));
    let compound = vec![
        other(sandbox, "git status --short"),
        mainframe(sandbox, "exec -- git status --short", Some(5.0)),
    ];
    table("exec", 300, true, cases) & table("exec of a program that the gate knows", 100, true, compound)
}

/// Half are checkpoints with keys of their own, half discoveries; 5 to 50 words each, one in five Cyrillic.
fn fill(log: &Path, count: usize) {
    let mut random = fastrand::Rng::with_seed(1);
    let vocabularies = ['a'..='z', 'а'..='я'].map(|letters| {
        let word = |_| (0..random.usize(2..10)).map(|_| random.char(letters.clone())).collect();
        (0..5000).map(word).collect::<Vec<String>>()
    });
    let mut out = std::io::BufWriter::new(std::fs::File::options().append(true).open(log).unwrap());
    for number in 0..count {
        let vocabulary = &vocabularies[usize::from(number % 5 == 0)];
        let text: Vec<&str> = (0..random.usize(5..50)).map(|_| &*vocabulary[random.usize(..5000)]).collect();
        let text = text.join(" ") + if number % 9973 == 0 { " Needle Иголка" } else { "" };
        let kind = [Kind::Checkpoint, Kind::Discovery][number % 2];
        out.write_all(&Entry::new(kind, format!("key-{number}"), text, Importance::Normal).unwrap().encode())
            .unwrap();
    }
    out.into_inner().unwrap().sync_all().unwrap();
}

fn awm(sandbox: &mut Sandbox, count: usize) -> bool {
    let root = sandbox.cwd.join(format!("m{count}"));
    sandbox.env.insert("AWM_ROOT".into(), root.to_str().unwrap().into());
    let log = root.join(sandbox.json("awm init").json()["session"].as_str().unwrap()).join("log");
    fill(&log, count);
    std::os::unix::fs::symlink(&log, sandbox.cwd.join(format!("log{count}"))).unwrap();
    let writes = ["checkpoint plan next", "discovery something", "progress task 1/2"];
    let mut cases: Vec<_> = writes.map(|verb| mainframe(sandbox, &format!("awm {verb}"), Some(10.0))).into();
    cases.push(other(sandbox, "dd if=/dev/zero of=synced bs=99 count=1 conv=fsync status=none"));
    let searches = ["needle", "иголка", "e", "a b c absent-word"];
    cases.extend(searches.map(|query| mainframe(sandbox, &format!("awm find {query}"), Some(100.0))));
    cases.push(other(sandbox, &format!("grep -aci needle log{count}")));
    cases.extend(
        ["get key-0", "context", "compact"].map(|verb| mainframe(sandbox, &format!("awm {verb}"), None)),
    );
    let megabytes = log.metadata().unwrap().len() as f64 / 1e6;
    table(&format!("awm with {count} entries, {megabytes:.1} MB"), 40, false, cases)
}

fn main() -> ExitCode {
    // `/tmp` is often in memory, where a sync costs nothing.
    let mut sandbox = Sandbox::inside(Path::new("/var/tmp"));
    sandbox.cwd = sandbox.root.join("project");
    sandbox.write("file", "");
    Run::of(sandbox.program("git").args(["init", "-q"])).ok();
    print!("{}", Run::of(sandbox.program("sh").args(["-c", "uptime"])).stdout);
    let is_met = exec(&sandbox) & awm(&mut sandbox, 100) & awm(&mut sandbox, 100_000);
    if is_met { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
