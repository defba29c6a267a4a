//! Times mainframe side by side with its peers: `cargo bench -- [SECTION...]`.
//!
//! It fetches the hosts and the peers with npm, then moves into a network namespace that has only
//! loopback, and serves the archives there itself. It exits 1 if a target is missed.

#![allow(clippy::unwrap_used, clippy::panic, clippy::disallowed_methods, clippy::print_stdout)]

mod chart;
mod commands;
mod gate;
mod launch;
mod measure;
mod peers;
#[allow(dead_code)]
#[path = "../tests/suite/gate/project.rs"]
mod project;
mod race;
mod runtime;
mod scale;
#[allow(dead_code)]
#[path = "../tests/suite/launch/stand_in.rs"]
mod stand_in;
mod store;
#[path = "../tests/support/mod.rs"]
mod support;

use std::os::unix::process::CommandExt;
use std::process::{Command, ExitCode};

use support::{Release, real};

const ISOLATED: &str = "MAINFRAME_BENCH_ISOLATED";

type Section = fn(&[Release]);

const SECTIONS: [(&str, Section); 11] = [
    ("cold", race::cold),
    ("slow-connections", race::slow_connections),
    ("slow-link", race::slow_link),
    ("all-five", store::all_five),
    ("verify", store::verify),
    ("scale", |_| scale::scale()),
    ("commands", |_| commands::every_command()),
    ("gate", |_| gate::gate()),
    ("launch", launch::launch),
    ("exec", |_| runtime::exec()),
    ("memory", |_| runtime::memory()),
];

fn main() -> ExitCode {
    let wanted: Vec<String> = std::env::args().skip(1).filter(|word| word != "--bench").collect();
    let names = SECTIONS.map(|(name, _)| name);
    assert!(wanted.iter().all(|word| names.contains(&word.as_str())), "the sections are {names:?}");
    let hosts = real::HOSTS.map(|(host, version)| real::release(host, version));
    if std::env::var_os(ISOLATED).is_none() {
        peers::fetch();
        let mut unshare = Command::new("unshare");
        unshare.arg(if rustix::process::geteuid().is_root() { "-n" } else { "-rn" }).args(std::env::args());
        // `/tmp` is often in memory, where a sync costs nothing.
        let scratch = std::env::var_os("TMPDIR").unwrap_or("/var/tmp".into());
        panic!("{}", unshare.env(ISOLATED, "1").env("TMPDIR", scratch).exec());
    }
    support::system::shell("ip link set lo up");
    for (name, section) in SECTIONS {
        if wanted.is_empty() || wanted.iter().any(|word| word == name) {
            println!("\n## {name}");
            section(&hosts);
        }
    }
    measure::report_targets()
}
