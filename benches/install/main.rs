//! Times installs side by side with npm, pnpm and bun, and every other host command.
//!
//! `cargo bench --bench install -- [SECTION...]`. It fetches the hosts and the peers with npm, then
//! moves into a network namespace that has only loopback, and serves the archives there itself.

#![allow(clippy::unwrap_used, clippy::panic, clippy::disallowed_methods, clippy::print_stdout)]

mod commands;
mod measure;
mod peers;
mod race;
mod scale;
#[path = "../../tests/support/mod.rs"]
mod support;

use std::os::unix::process::CommandExt;
use std::process::Command;

use support::{Release, real};

const ISOLATED: &str = "MAINFRAME_BENCH_ISOLATED";

type Section = fn(&[Release]);

const SECTIONS: [(&str, Section); 7] = [
    ("cold", race::cold),
    ("slow-connections", race::slow_connections),
    ("slow-link", race::slow_link),
    ("all-five", commands::all_five),
    ("verify", commands::verify),
    ("scale", |_| scale::scale()),
    ("commands", |_| commands::every_command()),
];

fn main() {
    if std::env::var_os(ISOLATED).is_none() {
        peers::Installer::ALL.iter().for_each(|installer| drop(installer.program()));
        real::HOSTS.iter().for_each(|(host, version)| drop(real::release(host, version)));
        let flags = if rustix::process::geteuid().is_root() { "-n" } else { "-rn" };
        let mut unshare = Command::new("unshare");
        panic!("{}", unshare.arg(flags).args(std::env::args()).env(ISOLATED, "1").exec());
    }
    support::system::shell("ip link set lo up");
    let wanted: Vec<String> = std::env::args().skip(1).filter(|word| word != "--bench").collect();
    let hosts = real::HOSTS.map(|(host, version)| real::release(host, version));
    for (name, section) in SECTIONS {
        if wanted.is_empty() || wanted.iter().any(|word| word == name) {
            println!("\n## {name}\n");
            section(&hosts);
        }
    }
}
