//! Labelled commands. Each denial's safe route is sent through the gate as well.

use std::collections::BTreeSet;
use std::fs;

use serde_json::Value;

use super::project::{Project, data, quoted_after};

/// For these the refusal gives advice in words, or there is nothing to do instead.
const WITHOUT_A_COMMAND: [&str; 4] = ["[files.unknown-target,", "[files.remote,", "[gate.", "[guard.files,"];

fn check(cases: Vec<(String, bool)>) {
    let (project, mut wrong, mut routes) = (Project::new(), Vec::new(), BTreeSet::new());
    for (command, should_stop) in &cases {
        let reason = project.ask(&project.localise(command));
        if reason.is_some() != *should_stop {
            wrong.push(format!("{command}\n  -> {}", reason.as_deref().unwrap_or("passed")));
        }
        let Some(reason) = reason else { continue };
        match quoted_after(&reason, "Safe route: `") {
            Some(route) => drop(routes.insert(route.to_string())),
            None if WITHOUT_A_COMMAND.iter().any(|rule| reason.contains(rule)) => {}
            None => wrong.push(format!("{command}\n  -> no safe route in: {reason}")),
        }
    }
    assert!(wrong.is_empty(), "{} of {} wrong:\n{}", wrong.len(), cases.len(), wrong.join("\n"));
    routes.iter().for_each(|route| project.passes(route));
}

/// A case marked `misjudged` must still get the wrong verdict, so that the manual's figures stay true.
fn labelled(name: &str) -> Vec<(String, bool)> {
    let case = |line: &str| {
        let case: Value = serde_json::from_str(line).unwrap();
        (case["command"].as_str().unwrap().into(), (case["expect"] == "block") != (case["misjudged"] == true))
    };
    fs::read_to_string(data(name)).unwrap().lines().map(case).collect()
}

fn listed(name: &str, should_stop: bool) -> Vec<(String, bool)> {
    let text = fs::read_to_string(data(name)).unwrap().replace("\n\t", "\0");
    let commands = text.lines().filter(|line| !line.is_empty() && !line.starts_with('#'));
    commands.map(|command| (command.replace('\0', "\n"), should_stop)).collect()
}

#[test]
fn the_reference_cases() {
    check(labelled("cases.jsonl"));
}

#[test]
fn the_sets_written_without_sight_of_the_rules() {
    check([labelled("blind-1.jsonl"), labelled("blind-2.jsonl")].concat());
}

#[test]
fn awkward_commands_of_many_ecosystems() {
    check([labelled("blind-3.jsonl"), labelled("awkward.jsonl")].concat());
}

#[test]
fn commands_that_agents_write() {
    check(labelled("blind-4.jsonl"));
}

#[test]
fn steps_that_may_fail_or_save_only_a_part() {
    check(labelled("steps.jsonl"));
}

#[test]
fn hard_cases() {
    check([labelled("edges.jsonl"), listed("must-stop.txt", true)].concat());
}

#[test]
fn an_ordinary_day_passes_in_silence() {
    let day = listed("everyday.txt", false);
    assert!(day.len() >= 500);
    check(day);
}

#[test]
fn every_tool_table_has_examples_that_hold() {
    let mut cases = Vec::new();
    for file in fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/manifests/gate/tools")).unwrap() {
        let tables: Value = toml::from_str(&fs::read_to_string(file.unwrap().path()).unwrap()).unwrap();
        for tool in tables["tool"].as_array().unwrap() {
            let (before, examples) = (cases.len(), &tool["examples"]);
            for (key, should_stop) in [("stop", true), ("pass", false)] {
                let commands = examples[key].as_array().into_iter().flatten();
                cases.extend(commands.map(|command| (command.as_str().unwrap().into(), should_stop)));
            }
            assert!(cases.len() > before, "{} has no examples", tool["names"]);
            assert!(tool["stop"].is_null() || examples["stop"].is_array(), "{} stops nothing", tool["names"]);
        }
    }
    check(cases);
}

#[test]
fn the_suggested_routes_keep_the_work() {
    for command in ["rm notes.txt", "rm -rf src", "git reset --hard", "git clean -fd", "echo x > src/main.rs"]
    {
        let project = Project::new();
        let reason = project.ask(command).unwrap();
        project.shell(quoted_after(&reason, "Safe route: `").unwrap());
        project.passes(command);
        project
            .shell("{ git stash pop || true; } && grep -rq 'the only copy' . && grep -rq 'unsaved work' .");
    }
}

#[test]
fn check_explains_a_verdict_and_leaves_no_trace() {
    let project = Project::new();
    let check = |args: &[&str]| crate::support::Run::of(project.command("gate check").args(args));
    assert_eq!(check(&["--", "rm -rf dist"]).ok().stdout, "pass: no loss recognised\n");
    let text = check(&["--", "ls && rm notes.txt"]);
    assert_eq!(text.code, Some(1));
    assert!(
        text.stdout.starts_with("block: `rm notes.txt` loses work that git does not have: notes.txt"),
        "{text:?}"
    );
    let report = check(&["--json", "--cwd", "src", "--", "rm", "main.rs"]).json();
    assert_eq!((&report["verdict"], &report["score"]), (&"block".into(), &60.into()));
    assert_eq!(report["findings"][0]["rule"], "files.unsaved");
    check(&["--policy", "critical", "--", "rm notes.txt"]).ok();
    check(&["--json", "--cwd", "missing", "--", "ls"]).refused_for("disk", "missing");
    assert!(project.cwd.join("notes.txt").exists() && !project.folders().state.exists());
}

#[test]
fn the_manual_lists_every_rule() {
    let manual = fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/docs/gate-rules.md")).unwrap();
    for rule in Project::new().json("gate rules").json()["rules"].as_array().unwrap() {
        let [id, tier, meaning] = ["id", "tier", "meaning"].map(|key| rule[key].as_str().unwrap());
        assert!(manual.contains(&format!("| `{id}` | {tier} | {meaning} |")), "{id}");
    }
}
