//! `exec` and `awm`, beside the plain tools that do a part of their work.

use std::io::Write;
use std::path::Path;

use mainframe::memory::{Entry, Importance, Kind};

use crate::measure::{at_most, heading, on_path, time_commands};
use crate::project::Project;
use crate::support::{Sandbox, words};

/// Prints and gives the milliseconds of a mainframe command and of a plain one.
fn row(sandbox: &Sandbox, rounds: usize, own: &str, plain: &str) -> [f64; 2] {
    let other = || {
        let mut command = sandbox.program(on_path(words(plain)[0]));
        command.args(&words(plain)[1..]);
        command
    };
    let times = time_commands(rounds, [(&|| sandbox.command(own), 0), (&other, 0)]);
    println!("| `{own}` | {:.1} ms | `{plain}`: {:.1} ms |", times[0], times[1]);
    times
}

pub fn exec() {
    let project = Project::new();
    heading(&["Command", "Time", "For comparison"]);
    for (own, plain) in [
        ("exec -- true", "true"),
        ("exec --net none --strict -- true", "true"),
        ("exec --timeout 60s -- true", "timeout 60 true"),
        ("exec -- git status", "git status"),
    ] {
        let [own_time, plain_time] = row(&project, 201, own, plain);
        at_most(&format!("`{own}`, milliseconds added"), own_time - plain_time, 5.0);
    }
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

pub fn memory() {
    let mut sandbox = Sandbox::new();
    let root = sandbox.home.join("memory");
    sandbox.env.insert("AWM_ROOT".into(), root.to_str().unwrap().into());
    let log = root.join(sandbox.json("awm init").json()["session"].as_str().unwrap()).join("log");
    fill(&log, 100_000);
    std::os::unix::fs::symlink(&log, sandbox.home.join("log")).unwrap();
    heading(&[
        &format!("With 100,000 entries ({:.0} MB)", log.metadata().unwrap().len() as f64 / 1e6),
        "Time",
        "For comparison",
    ]);
    let synced_write = "dd if=/dev/zero of=synced bs=99 count=1 conv=fsync,notrunc oflag=append";
    for (own, plain, target) in [
        ("awm checkpoint plan next", synced_write, 10.0),
        ("awm discovery something", synced_write, 10.0),
        ("awm find needle", "grep -aci needle log", 100.0),
        ("awm find иголка", "env LC_ALL=C.UTF-8 grep -aci иголка log", 100.0),
        ("awm find e", "grep -aci e log", 100.0),
        ("awm context", "wc -l log", 100.0),
    ] {
        at_most(&format!("`{own}`, milliseconds"), row(&sandbox, 41, own, plain)[0], target);
    }
}
