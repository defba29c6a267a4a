//! The hosts' payloads and answers, and everything that must deny rather than fail open.

use std::fs;
use std::process::Stdio;

use serde_json::{Value, json};

use super::project::{Project, data, feed};
use crate::support::Run;

/// The reason in a denial that has exactly this host's form.
#[track_caller]
fn reason(host: &str, run: &Run) -> String {
    assert_eq!(run.code, Some(2), "{run:#?}");
    let reason = run.stderr.trim_end();
    let expected = match host {
        "claude" | "codex" => json!({"hookSpecificOutput": {
            "hookEventName": "PreToolUse", "permissionDecision": "deny", "permissionDecisionReason": reason,
        }}),
        "copilot" => json!({"permissionDecision": "deny", "permissionDecisionReason": reason}),
        _ => json!({"decision": "deny", "reason": reason}),
    };
    assert_eq!(run.json(), expected, "{host}");
    reason.into()
}

#[test]
fn every_captured_payload_is_understood_and_answered_in_its_hosts_format() {
    let mut project = Project::new();
    let files: Vec<_> =
        fs::read_dir(data("hook-inputs")).unwrap().map(|entry| entry.unwrap().path()).collect();
    assert_eq!(files.len(), 20);
    for file in files {
        let host = file.file_name().unwrap().to_str().unwrap().split('-').next().unwrap();
        let harmless = project.localise(&fs::read_to_string(&file).unwrap());
        let harmful = harmless
            .replace("notes.txt", ".mainframe/policy.toml")
            .replace("touch canary-deny", "rm notes.txt");
        let rule = if harmless.contains("canary") { "[files.unsaved," } else { "[guard.files," };
        for format in [host, "auto"] {
            project.arguments = vec!["--format".into(), format.into()];
            let unsealed = || {
                project
                    .command(&format!("agent-hook --format {format}"))
                    .stdin(Stdio::piped())
                    .spawn()
                    .unwrap()
            };
            for passed in [project.send(&harmless), feed(unsealed(), &harmless)] {
                assert_eq!((passed.code, &*passed.stdout, &*passed.stderr), (Some(0), "", ""), "{file:?}");
            }
            for denied in [project.send(&harmful), feed(unsealed(), &harmful)] {
                assert!(reason(host, &denied).contains(rule), "{file:?}: {denied:?}");
            }
        }
    }
}

#[test]
fn a_tools_own_folder_and_other_spellings_count() {
    let project = Project::new();
    let cwd = &project.cwd;
    let patch = "*** Begin Patch\r\n*** Delete File: notes.txt\r\n*** End Patch\r\n";
    let payloads = [
        (
            "gemini",
            json!({"cwd": cwd, "hook_event_name": "BeforeTool", "tool_name": "run_shell_command", "tool_input": {"command": "rm main.rs", "dir_path": "src"}}),
        ),
        (
            "opencode",
            json!({"cwd": "/", "input": {"tool": "bash"}, "output": {"args": {"command": "rm notes.txt", "workdir": cwd}}}),
        ),
        ("copilot", json!({"cwd": cwd, "toolName": "bash", "toolArgs": r#"{"command": "rm notes.txt"}"#})),
        ("copilot", json!({"cwd": cwd, "toolName": "apply_patch", "toolArgs": patch})),
        (
            "codex",
            json!({"cwd": cwd, "turn_id": "1", "tool_name": "shell", "tool_input": {"command": ["bash", "-lc", "rm notes.txt"]}}),
        ),
    ];
    for (host, payload) in payloads {
        assert!(
            reason(host, &project.send(format!("\u{feff}{payload}\r\n"))).contains("[files.unsaved,"),
            "{payload}"
        );
    }
    assert_eq!(project.call("Read", json!({"file_path": "/etc/passwd"})), None);
    assert_eq!(project.call("Write", json!({"file_path": "/tmp/plan.md", "content": "x"})), None);
    assert!(
        project
            .call("Write", json!({"file_path": "../.bashrc", "content": "x"}))
            .unwrap()
            .contains("[files.outside,")
    );
}

#[test]
fn a_payload_that_cannot_be_read_denies() {
    let mut project = Project::new();
    project.arguments = vec!["--format".into(), "gemini".into()];
    let payloads = [
        Vec::new(),
        b"\xff\xfe".to_vec(),
        b"[]".to_vec(),
        b"{\"tool_name\": \"Bash\"".to_vec(),
        "[".repeat(100_000).into(),
        json!({"tool_name": "Bash", "tool_input": {"command": "ls"}}).to_string().into(),
        project.payload("Bash", json!({"command": 7})).into(),
        project.payload("Write", json!({})).into(),
        project.payload("apply_patch", Value::Null).into(),
    ];
    for payload in payloads {
        assert!(reason("gemini", &project.send(payload)).contains("[gate.payload,"));
    }
    assert_eq!(project.json("gate log").json()["entries"][0]["rule"], "gate.payload");
}

#[test]
fn a_command_that_cannot_be_parsed_denies() {
    let project = Project::new();
    for command in [
        "echo 'open",
        "if true; then ls",
        "ls )",
        "ls; }",
        "echo $(ls",
        "sh -c 'for'",
        "echo `(`",
        "echo ${a",
    ] {
        assert!(project.stops(command, "gate.unparsable").contains("it is not valid shell: "));
    }
}

#[test]
fn a_broken_policy_or_binding_denies() {
    let mut project = Project::new();
    project.policy("\nthreshhold = 'high'");
    assert!(project.stops("ls", "gate.policy").contains("policy.toml, line 2: unknown field `threshhold`"));
    project.policy("");
    project.launch();
    project.passes("ls");
    for (content, cause) in [("{", "is damaged"), (r#"{"format": 2}"#, "from a newer mainframe")] {
        project.write(project.root.join("frozen.json"), content);
        assert!(project.stops("ls", "gate.policy").contains(cause));
    }
    fs::remove_file(project.root.join("frozen.json")).unwrap();
    project.stops("ls", "gate.policy");
    project.arguments = vec!["--format".into(), "emacs".into()];
    project.stops("ls", "gate.internal");
}

/// No input is known to panic the gate, so a copy of this test installs its panic hook and panics.
#[test]
fn a_panic_denies() {
    if std::env::var_os("PANIC_AS_THE_GATE").is_some() {
        mainframe::gate::hook::deny_on_panic(mainframe::gate::hook::Format::Copilot);
        let _ = std::thread::spawn(|| panic!("out of bounds")).join();
        return;
    }
    let mut copy = std::process::Command::new(std::env::current_exe().unwrap());
    let mut run =
        Run::of(copy.args(["--exact", "gate::hooks::a_panic_denies"]).env("PANIC_AS_THE_GATE", "1"));
    run.stdout.drain(..run.stdout.find('{').unwrap());
    let reason = reason("copilot", &run);
    assert!(reason.contains("out of bounds") && reason.contains("[gate.internal,"));
}

#[test]
fn a_git_that_hangs_meets_the_deadline() {
    let mut project = Project::new();
    project.write("build/git", "#!/bin/sh\nwhile kill -0 $PPID; do /bin/sleep 0.2; done\n");
    project.shell("chmod +x build/git");
    let path = project.cwd.join("build").to_str().unwrap().into();
    project.sandbox.env.insert("PATH".into(), path);
    project.stops("rm README.md", "gate.deadline");
}

#[test]
fn a_refusal_keeps_the_commands_text_as_text() {
    let project = Project::new();
    project.write("a\x1b[2J.txt", "work");
    let reason = project.stops("rm a*.txt", "files.unsaved");
    let listed = project.run("gate pending").ok().stdout;
    assert!(reason.contains(r"a\u{1b}[2J.txt") && !(reason + &listed).contains('\x1b'));
}

#[test]
fn the_printed_settings_run_the_hook() {
    let project = Project::new();
    let payload = project.payload("Bash", json!({"command": "rm notes.txt"}));
    let printed = |host: &str| project.run(&format!("agent-hook --format {host} --print-config")).ok().stdout;
    let hook = |host: &str, pointer: &str| {
        serde_json::from_str::<Value>(&printed(host)).unwrap().pointer(pointer).unwrap().clone()
    };
    let lines = [
        ("codex", "/hooks/PreToolUse/0/hooks/0/command"),
        ("copilot", "/hooks/preToolUse/0/bash"),
        ("gemini", "/hooks/BeforeTool/0/hooks/0/command"),
    ];
    for (host, pointer) in lines {
        let shell = project
            .program("sh")
            .args(["-c", hook(host, pointer).as_str().unwrap()])
            .stdin(Stdio::piped())
            .spawn();
        reason(host, &feed(shell.unwrap(), &payload));
    }
    let claude = hook("claude", "/hooks/PreToolUse/0/hooks/0");
    let arguments = claude["args"].as_array().unwrap().iter().map(|word| word.as_str().unwrap());
    let direct =
        project.program(claude["command"].as_str().unwrap()).args(arguments).stdin(Stdio::piped()).spawn();
    reason("claude", &feed(direct.unwrap(), &payload));
    assert!(printed("opencode").contains(r#""agent-hook","--format","opencode"]"#));
}

#[test]
#[ignore = "needs node"]
fn the_opencode_plugin_throws_the_reason() {
    let mut project = Project::new();
    project.write("build/plugin.mjs", project.run("agent-hook --format opencode --print-config").ok().stdout);
    project.sandbox.env.insert("PATH".into(), std::env::var("PATH").unwrap());
    let script =
        "const hooks = await (await import('./build/plugin.mjs')).Mainframe({directory: process.cwd()});
                  await hooks['tool.execute.before']({tool: 'bash'}, {args: {command: process.argv[1]}})";
    let run = |command| Run::of(project.program("node").args(["--input-type=module", "-e", script, command]));
    run("ls").ok();
    assert!(run("rm notes.txt").stderr.contains("Error: mainframe stopped this call."));
}
