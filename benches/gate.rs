//! Times whole gate processes, side by side with other hooks. No judged command is run.
//!
//! `cargo bench --bench gate -- ['PEER COMMAND LINE'...]`, where each peer reads Claude Code's payload.

#![allow(clippy::unwrap_used, clippy::panic, clippy::disallowed_methods, clippy::print_stdout, dead_code)]

#[path = "../tests/suite/gate/project.rs"]
mod project;
#[path = "../tests/support/mod.rs"]
mod support;

use std::process::Stdio;
use std::time::{Duration, Instant};

use project::{Project, data, feed};
use serde_json::{Value, json};

const PEER_ROUNDS: usize = 10;

/// The processor time of this process's finished children, and of theirs.
#[allow(unsafe_code, reason = "getrusage has no safe wrapper")]
fn children_time() -> Duration {
    // SAFETY: zero is a valid value of every field, and the call writes only to this struct.
    let usage = unsafe {
        let mut usage: libc::rusage = std::mem::zeroed();
        libc::getrusage(libc::RUSAGE_CHILDREN, &mut usage);
        usage
    };
    let micros = |time: libc::timeval| time.tv_sec as u64 * 1_000_000 + time.tv_usec as u64;
    Duration::from_micros(micros(usage.ru_utime) + micros(usage.ru_stime))
}

/// Wall time and processor time. A busy machine stretches the first far more than the second.
fn timed<T>(run: impl FnOnce() -> T) -> [Duration; 2] {
    let (start, used) = (Instant::now(), children_time());
    run();
    [start.elapsed(), children_time() - used]
}

fn median(mut times: Vec<[Duration; 2]>) -> String {
    let mut column = |at: usize| {
        times.sort_by_key(|pair| pair[at]);
        times[times.len() / 2][at].as_secs_f64() * 1000.0
    };
    format!("{:10.2} /{:7.2}", column(0), column(1))
}

/// Prints the median of each hook over the commands. The hooks take turns, so load hits all alike.
fn row(project: &Project, peers: &[String], name: &str, commands: &[String]) {
    let (mut own, mut theirs) = (Vec::new(), vec![Vec::new(); peers.len()]);
    for (round, command) in commands.iter().enumerate() {
        let payload = project.payload("Bash", json!({ "command": command }));
        own.push(timed(|| project.send(&payload)));
        for (peer, times) in
            peers.iter().zip(&mut theirs).filter(|_| round % commands.len().div_ceil(PEER_ROUNDS) == 0)
        {
            let words = support::words(peer);
            let mut hook = project.program(words[0]);
            hook.args(&words[1..]).env("PATH", std::env::var("PATH").unwrap()).stdin(Stdio::piped());
            times.push(timed(|| feed(hook.spawn().unwrap(), &payload)));
        }
    }
    println!("{name:58}{}{}", median(own), theirs.into_iter().map(median).collect::<String>());
}

fn main() {
    let peers: Vec<_> = std::env::args().skip(1).filter(|word| word != "--bench").collect();
    let mut project = Project::new();
    let repeated = |project: &Project, name: &str, command: &str, rounds| {
        row(project, &peers, name, &vec![command.into(); rounds])
    };
    println!("Median wall / processor milliseconds for mainframe-gate, then for each of {peers:?}");
    let cases = std::fs::read_to_string(data("blind-2.jsonl")).unwrap();
    let cases: Vec<Value> = cases.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    for label in ["allow", "block"] {
        let labelled = cases.iter().filter(|case| case["expect"] == label);
        let commands: Vec<_> =
            labelled.map(|case| project.localise(case["command"].as_str().unwrap())).collect();
        row(&project, &peers, &format!("the commands of blind-2.jsonl labelled {label}"), &commands);
    }
    repeated(&project, "cargo test 2>&1 | tail -20", "cargo test 2>&1 | tail -20", 200);
    let asking = ["rm -rf dist", "rm README.md", "git reset --hard", "git clean -fd"];
    asking
        .iter()
        .for_each(|command| repeated(&project, &format!("small repository: {command}"), command, 50));
    let heredocs = [
        ("cat > /tmp/notes.md", "Some prose, with $(code) && `quotes`.\n"),
        ("python3 -", "total = add(total, 'item') + shop.price(item)\n"),
        ("psql", "INSERT INTO items VALUES (1, 'item');\n"),
    ];
    for (reader, line) in heredocs {
        let command = format!("{reader} <<'EOF'\n{}EOF", line.repeat(1_000_000 / line.len()));
        repeated(&project, &format!("1 MB heredoc: {reader}"), &command, 5);
    }
    let begin = |project: &mut Project, name: &str| {
        println!(
            "{:58}{}",
            format!("{name}: writing the launch record"),
            median((0..9).map(|_| timed(|| project.launch())).collect())
        );
    };
    begin(&mut project, "small repository");

    (0..100_000).for_each(|number| project.write(format!("big/{}/{number}.txt", number / 100), "x"));
    // Files as new as the index would have to be read again by every `git status`.
    project.shell("sleep 1 && git add big && git -c gc.auto=0 commit -qm big");
    for command in asking.into_iter().chain(["rm -rf big/7", "rm -rf big"]) {
        repeated(&project, &format!("100,000 files: {command}"), command, 9);
    }
    begin(&mut project, "100,000 files");
}
