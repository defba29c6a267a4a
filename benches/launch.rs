//! Times `launch` and the sealed hook: `cargo bench --bench launch`. It needs root, npm, node and git.
//!
//! Commands that are compared take turns, so that load falls on all alike. It exits 1 if a median misses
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

use std::fs::File;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Command, ExitCode};
use std::time::Instant;

use serde_json::json;
use support::{Run, Sandbox, real, sandbox, system};

const LAUNCH_TARGET_MS: f64 = 60.0;
const HOOK_TARGET_MS: f64 = 12.0;
const PEER: (&str, &str) = ("cc-safety-net", "2.4.5");
/// The two largest, which print their version so quickly that what launch adds can be told from it.
const QUICK_HOSTS: [&str; 2] = ["claude-code", "codex"];
const OFFLINE: &str = "--offline";

/// The least and the median milliseconds of each command, which must exit with its status.
fn measure<const N: usize>(rounds: usize, commands: [(&dyn Fn() -> Command, i32); N]) -> [(f64, f64); N] {
    let mut times = [const { Vec::new() }; N];
    for _ in 0..=rounds {
        for ((make, status), times) in commands.iter().zip(&mut times) {
            let (mut command, start) = (make(), Instant::now());
            let run = Run::of(&mut command);
            times.push(start.elapsed().as_secs_f64() * 1e3);
            assert_eq!(run.code, Some(*status), "{run:#?}");
        }
    }
    times.map(|mut times| {
        // The first round fills caches, and asks the questions that are asked once.
        times.remove(0);
        times.sort_by(f64::total_cmp);
        (times[0], times[rounds / 2])
    })
}

fn row(label: &str, (least, median): (f64, f64), target: Option<f64>) -> bool {
    let is_met = target.is_none_or(|target| median < target);
    let verdict = target.map(|target| format!("{} {target}", if is_met { "within" } else { "MISSES" }));
    println!("{label:58}{least:7.1} {median:7.1}  {}", verdict.unwrap_or_default());
    is_met
}

fn command(sandbox: &Sandbox, argv: &[&str]) -> Command {
    let mut command = sandbox.program(argv[0]);
    command.args(&argv[1..]);
    command
}

fn launch(sandbox: &Sandbox, host: &str, version: &str) -> bool {
    let release = real::release(host, version);
    sandbox.pin(&release);
    let executable = sandbox.install_offline(&release).expect("installed")["executable"].take();
    let dry_run = || sandbox.command(&format!("launch {host} --dry-run"));
    if !QUICK_HOSTS.contains(&host) {
        let [time] = measure(20, [(&dry_run, 0)]);
        return row(&format!("launch {host} --dry-run"), time, None);
    }
    let bare = || command(sandbox, &[executable.as_str().unwrap(), "--version"]);
    let launched = || sandbox.command(&format!("launch {host} -- --version"));
    let [bare, launched, dry_run] = measure(50, [(&bare, 0), (&launched, 0), (&dry_run, 0)]);
    row(&format!("launch {host} --dry-run"), dry_run, None);
    let added = (launched.0 - bare.0, launched.1 - bare.1);
    row(&format!("launch {host} -- --version, less the host's own time"), added, Some(LAUNCH_TARGET_MS))
}

/// A script in Claude Code's place prints the hook command that it is given.
fn hook(sandbox: &Sandbox, peer: &Path) -> bool {
    let settings = sandbox.root.join("bin/claude");
    sandbox.write(
        &settings,
        "#!/bin/sh\n[ $1 = --version ] && echo VERSION || printf %s \"$2\"\n"
            .replace("VERSION", real::HOSTS[0].1),
    );
    sandbox::set_mode(&settings, 0o755);
    let mut launch = sandbox.command("launch claude --runtime system");
    let settings =
        Run::of(launch.env("PATH", format!("/usr/bin:/bin:{}/bin", sandbox.root.display()))).ok().json();
    let registered = &settings["hooks"]["PreToolUse"][0]["hooks"][0];
    let words = [&registered["command"]].into_iter().chain(registered["args"].as_array().unwrap());
    let sealed: Vec<&str> = words.map(|word| word.as_str().unwrap()).collect();
    let gate = sealed.iter().find(|word| word.ends_with("/mainframe-gate")).unwrap();
    let unsealed = [&[*gate], &sealed[sealed.len() - 6..]].concat();
    println!("\nThe gate has {} bytes.", Path::new(gate).metadata().unwrap().len());

    let mut is_met = true;
    for (line, status) in
        [("cargo test --workspace 2>&1 | tail", 0), ("git reset --hard && git clean -fd", 2)]
    {
        let payload = sandbox.root.join("payload.json");
        let call = json!({
            "session_id": "bench", "hook_event_name": "PreToolUse", "cwd": sandbox.cwd, "tool_name": "Bash",
            "tool_input": {"command": line},
        });
        sandbox.write(&payload, call.to_string());
        let fed = |argv: &[&str]| {
            let mut command = command(sandbox, argv);
            command.stdin(File::open(&payload).unwrap());
            command
        };
        let peer = || fed(&["node", peer.to_str().unwrap(), "hook", "--claude-code"]);
        assert_eq!(Run::of(&mut peer()).stdout.contains("deny"), status != 0);
        let [sealed, unsealed, peer] =
            measure(60, [(&|| fed(&sealed), status), (&|| fed(&unsealed), status), (&peer, 0)]);
        println!("`{line}`");
        is_met &= row("  the sealed hook", sealed, Some(HOOK_TARGET_MS));
        row("  the gate alone", unsealed, None);
        row(&format!("  {} {}, {:.1} times the sealed hook", PEER.0, PEER.1, peer.1 / sealed.1), peer, None);
    }
    is_met
}

fn main() -> ExitCode {
    let peer = real::npm_pack(PEER.0, PEER.1);
    if std::env::args().all(|word| word != OFFLINE) {
        real::HOSTS.into_iter().for_each(|(host, version)| drop(real::release(host, version)));
        let failure =
            Command::new("unshare").arg("--net").arg(std::env::current_exe().unwrap()).arg(OFFLINE).exec();
        panic!("cannot leave the network: {failure}");
    }
    let mut sandbox = Sandbox::new();
    sandbox.cwd = sandbox.root.join("project");
    (0..200).for_each(|number| sandbox.write(format!("src/{}/{number}.rs", number % 10), "fn main() {}\n"));
    system::shell(&format!(
        "cd {} && tar -xzf {} -C .. && git init -q && git add . && echo unsaved > notes.txt && \
         git -c user.name=bench -c user.email=bench@example.com commit -qm start",
        sandbox.cwd.display(),
        mainframe::text::shell_word(peer.to_str().unwrap())
    ));
    println!("{:58}  least  median  (ms)", "");
    let launches = real::HOSTS.map(|(host, version)| launch(&sandbox, host, version));
    let is_hook_met = hook(&sandbox, &sandbox.root.join("package/dist/bin/cc-safety-net.js"));
    if is_hook_met && !launches.contains(&false) { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
