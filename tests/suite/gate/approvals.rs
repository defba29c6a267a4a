//! Pending denials, approvals and the audit log.

use std::fs;
use std::io::Write;
use std::time::{Duration, SystemTime};

use serde_json::{Value, json};

use super::project::{Project, quoted_after};
use crate::support::Run;
use crate::support::sandbox::snapshot;
use crate::support::system::at_terminal;

fn denial_id(project: &Project, command: &str) -> String {
    quoted_after(&project.ask(command).unwrap(), "`mainframe gate approve ").unwrap().into()
}

fn approve(project: &Project, id: &str, answer: &str) -> Run {
    at_terminal(project.command(&format!("gate approve {id}")), answer)
}

fn entries(project: &Project, arguments: &str) -> Vec<Value> {
    project.json(&format!("gate log {arguments}")).json()["entries"].as_array().unwrap().clone()
}

#[test]
fn an_approval_lets_exactly_that_call_through_once() {
    let mut project = Project::new();
    let command = "ls\nrm notes.txt";
    let id = denial_id(&project, command);
    let pending = project.json("gate pending").json();
    assert_eq!((&pending["denials"][0]["id"], &pending["denials"][0]["call"]), (&json!(id), &json!(command)));
    assert_eq!(project.run(&format!("gate approve {id}")).code, Some(2));
    assert_eq!(approve(&project, &id, "n").code, Some(1));
    assert!(approve(&project, "0000000000", "y").stderr.contains("denial-not-found"));
    project.stops(command, "files.unsaved");

    let shown = approve(&project, &id, "y").ok().stderr;
    assert!(shown.contains("| rm notes.txt") && shown.contains(project.cwd.to_str().unwrap()), "{shown}");
    project.stops("rm notes.txt", "files.unsaved");
    project.write("src/notes.txt", "another");
    project.sandbox.cwd.push("src");
    project.stops(command, "files.unsaved");
    project.sandbox.cwd.pop();

    let approvals = project.folders().state.join("approvals");
    let before = snapshot(&approvals);
    project.passes(command);
    assert_eq!(snapshot(&approvals), before, "a sandbox keeps this folder read-only");
    assert_eq!(entries(&project, "-n 1")[0]["decision"], "approved");
    assert_eq!(project.json("gate undo").json()["copies"][0]["files"][0]["size"], 14);
    project.stops(command, "files.unsaved");
}

#[test]
fn of_calls_that_race_for_an_approval_one_gets_it() {
    let project = Project::new();
    let payload = project.payload("Bash", json!({"command": "dropdb shop"}));
    for _ in 0..10 {
        approve(&project, &denial_id(&project, "dropdb shop"), "y").ok();
        let mut gates: Vec<_> = (0..8).map(|_| project.waiting_gate()).collect();
        let mut inputs: Vec<_> = gates.iter_mut().map(|gate| gate.stdin.take().unwrap()).collect();
        inputs.iter_mut().for_each(|input| input.write_all(payload.as_bytes()).unwrap());
        drop(inputs);
        assert_eq!(gates.into_iter().map(Run::wait).filter(|run| run.code == Some(0)).count(), 1);
    }
}

#[test]
fn approvals_and_denials_expire() {
    let project = Project::new();
    let (id, state) = (denial_id(&project, "dropdb shop"), project.folders().state);
    approve(&project, &id, "y").ok();
    let file = state.join("approvals").join(&id);
    let mut approval: Value = serde_json::from_slice(&fs::read(&file).unwrap()).unwrap();
    approval["time"] = (approval["time"].as_u64().unwrap() - 601).into();
    project.write(&file, approval.to_string());
    project.stops("dropdb shop", "database.destroy");

    let denial = state.join("gate/pending").join(&id);
    fs::File::open(&denial)
        .unwrap()
        .set_modified(SystemTime::now() - Duration::from_secs(25 * 3600))
        .unwrap();
    assert_eq!(project.run("gate pending").ok().stdout, "nothing was denied in the last day\n");
    assert!(!denial.exists());
}

#[test]
fn the_log_has_every_call_and_no_commands_text() {
    let project = Project::new();
    project.passes("echo hunter2");
    project.stops("PGPASSWORD=hunter2 dropdb hunter2", "database.destroy");
    let log = entries(&project, "");
    let fields = |entry: &Value| {
        ["host", "tool", "decision", "tier", "rule"]
            .map(|key| entry[key].as_str().unwrap_or("-").to_string())
            .join(" ")
    };
    assert_eq!(
        log.iter().map(fields).collect::<Vec<_>>(),
        ["claude-code Bash passed low -", "claude-code Bash denied critical database.destroy"]
    );
    assert_eq!((&log[0]["project"], log[0]["digest"].as_str().unwrap().len()), (&json!(project.cwd), 64));
    assert_eq!(entries(&project, "--stopped").len(), 1);
    assert!(
        !fs::read_to_string(project.folders().state.join("gate/audit.jsonl")).unwrap().contains("hunter2")
    );
}

#[test]
fn concurrent_writers_lose_no_entry_while_the_log_rotates() {
    let project = Project::new();
    project.passes("ls");
    let folder = project.folders().state.join("gate");
    (1..=5).for_each(|age| project.write(folder.join(format!("audit.jsonl.{age}")), format!("old {age}\n")));
    project.write(folder.join("audit.jsonl"), format!("{}\n", "#".repeat((10 << 20) - 5000)));
    std::thread::scope(|threads| {
        for _ in 0..8 {
            threads.spawn(|| (0..10).for_each(|_| project.passes("ls")));
        }
    });
    assert_eq!(entries(&project, "-n 1000").len(), 80);
    assert!(folder.join("audit.jsonl.1").metadata().unwrap().len() >= 10 << 20);
    assert_eq!(fs::read_to_string(folder.join("audit.jsonl.5")).unwrap(), "old 4\n");
    assert!(!folder.join("audit.jsonl.6").exists());
}

#[test]
fn a_state_folder_that_cannot_be_written_changes_no_verdict() {
    let project = Project::new();
    project.write("../.local/state", "a file");
    project.passes("rm -rf target");
    assert!(!project.stops("rm notes.txt", "files.unsaved").contains("gate approve"));
}
