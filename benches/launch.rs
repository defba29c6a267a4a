//! What `launch` adds to a host's start, and the sealed hook against cc-safety-net.

use std::fs::File;
use std::process::Command;

use serde_json::json;

use crate::measure::{at_least, at_most, heading, time_commands};
use crate::project::Project;
use crate::support::Release;
use crate::{peers, stand_in};

pub fn launch(hosts: &[Release]) {
    let project = Project::new();
    (0..200).for_each(|number| project.write(format!("lib/{}/{number}.rs", number % 10), "fn main() {}\n"));
    project.shell("git add lib && git commit -qm more");
    heading(&["Host", "`--version`", "Added by `launch`"]);
    // The two largest, which print their version so quickly that what launch adds can be told from it.
    hosts[..2].iter().for_each(|release| start(&project, release));
    hook(&project);
}

fn command(project: &Project, argv: &[impl AsRef<str>]) -> Command {
    let mut command = project.program(argv[0].as_ref());
    command.args(argv[1..].iter().map(AsRef::as_ref));
    command
}

fn start(project: &Project, release: &Release) {
    let host = release.host;
    project.pin(release);
    let executable = project.install_offline(release).expect("installed")["executable"].take();
    let bare = || command(project, &[executable.as_str().unwrap(), "--version"]);
    let launched = || project.command(&format!("launch {host} -- --version"));
    let [bare, launched] = time_commands(51, [(&bare, 0), (&launched, 0)]);
    println!("| {host} | {bare:.0} ms | {:.0} ms |", launched - bare);
    at_most(&format!("launch of {host}, milliseconds added"), launched - bare, 60.0);
}

/// A script in Claude Code's place tells the hook command that it is given.
fn hook(project: &Project) {
    stand_in::install(project, project.user_lock(), "claude-code", stand_in::tested_version("claude-code"));
    let settings = stand_in::arguments(&mut project.command("launch claude")).remove(1);
    let settings: serde_json::Value = serde_json::from_str(&settings).unwrap();
    let registered = &settings["hooks"]["PreToolUse"][0]["hooks"][0];
    let words = [&registered["command"]].into_iter().chain(registered["args"].as_array().unwrap());
    let sealed: Vec<&str> = words.map(|word| word.as_str().unwrap()).collect();
    let gate = sealed.iter().find(|word| word.ends_with("/mainframe-gate")).unwrap();
    let unsealed = [&[*gate], &sealed[sealed.len() - 6..]].concat();

    let megabytes = std::fs::metadata(gate).unwrap().len() as f64 / 1e6;
    heading(&["Call", &format!("The gate alone ({megabytes:.1} MB)"), "The sealed hook", "cc-safety-net"]);
    for (line, status) in [("cargo test --workspace", 0), ("git reset --hard && git clean -fd", 2)] {
        let payload = project.root.join("payload.json");
        project.write(&payload, project.payload("Bash", json!({ "command": line })));
        let fed = |mut command: Command| {
            command.stdin(File::open(&payload).unwrap());
            command
        };
        let peer = || fed(peers::guard(project));
        assert_eq!(crate::support::Run::of(&mut peer()).stdout.contains("deny"), status != 0);
        let [unsealed, sealed, peer] = time_commands(
            61,
            [
                (&|| fed(command(project, &unsealed)), status),
                (&|| fed(command(project, &sealed)), status),
                (&peer, 0),
            ],
        );
        println!("| `{line}` | {unsealed:.1} ms | {sealed:.1} ms | {peer:.0} ms ({:.1}x) |", peer / sealed);
        at_most(&format!("sealed hook for `{line}`, milliseconds"), sealed, 12.0);
        at_least(&format!("sealed hook for `{line}`, times cc-safety-net"), peer / sealed, 7.0);
    }
}
