//! The hook command that a launch registers, run as a host would run it.

use std::fs;
use std::io::Write;
use std::path::Path;
use std::process::{Command, Stdio};

use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::stand_in;
use crate::support::sandbox::{set_mode, tamper};
use crate::support::{Run, Sandbox};

const BROKEN: &str = "has changed since this session began";
/// Places in the hook command.
const GATE_SEAL: usize = 4;
pub const GATE: usize = 6;
const POLICY: usize = 7;

/// Launches a stand-in for Claude Code, and returns the hook command that it was given.
pub fn registered(sandbox: &Sandbox, options: &str) -> Vec<String> {
    let arguments = stand_in::arguments(&mut sandbox.command(&format!("launch claude {options}")));
    let hook = &serde_json::from_str::<Value>(&arguments[1]).unwrap()["hooks"]["PreToolUse"][0]["hooks"][0];
    [&hook["command"]]
        .into_iter()
        .chain(hook["args"].as_array().unwrap())
        .map(|word| word.as_str().unwrap().into())
        .collect()
}

fn call_with(mut hook: Command, sandbox: &Sandbox, command: &str) -> Run {
    let payload = json!({"cwd": sandbox.cwd, "hook_event_name": "PreToolUse", "tool_name": "Bash", "tool_input": {"command": command}});
    let mut child = hook.stdin(Stdio::piped()).spawn().unwrap();
    // A denial may come before the payload is read.
    let _ = child.stdin.take().unwrap().write_all(payload.to_string().as_bytes());
    Run::wait(child)
}

pub fn call(sandbox: &Sandbox, hook: &[String], command: &str) -> Run {
    let mut program = sandbox.program(&hook[0]);
    program.args(&hook[1..]);
    call_with(program, sandbox, command)
}

#[track_caller]
pub fn assert_denied(run: Run, reason: &str) {
    let said = run.json()["hookSpecificOutput"]["permissionDecisionReason"].take();
    assert!(
        run.code == Some(2) && run.stderr.contains(reason) && said.as_str().unwrap().contains(reason),
        "{run:#?}"
    );
}

#[test]
fn the_hook_is_silent_or_gives_the_gates_reason_and_each_call_is_counted() {
    let sandbox = stand_in::with("claude-code");
    let hook = registered(&sandbox, "");
    let passed = call(&sandbox, &hook, "ls").ok();
    assert_eq!(passed.stdout + &passed.stderr, "");
    assert_denied(call(&sandbox, &hook, "rm notes.txt"), "notes.txt");
    sandbox.write("the-agents-own.txt", "new\n");
    call(&sandbox, &hook, "rm the-agents-own.txt").ok();
    assert_eq!(sandbox.json("gate status").json()["launches"][0]["calls"], 3);
    assert!(sandbox.run("gate status").ok().stdout.contains("claude-code  3"));
}

#[test]
fn the_policy_is_frozen_with_its_flags() {
    let sandbox = stand_in::with("claude-code");
    let (plain, readonly) = (registered(&sandbox, ""), registered(&sandbox, "--profile readonly"));
    sandbox.write(sandbox.config().join("policy.toml"), "allow = ['rm *']");
    assert_denied(call(&sandbox, &plain, "rm notes.txt"), "notes.txt");
    call(&sandbox, &plain, "touch new").ok();
    assert_denied(call(&sandbox, &readonly, "touch new"), "touch new");
    call(&sandbox, &registered(&sandbox, ""), "rm notes.txt").ok();
}

#[test]
fn any_change_to_the_gate_or_the_policy_denies() {
    let sandbox = stand_in::with("claude-code");
    let hook = registered(&sandbox, "");
    for path in [&hook[GATE], &hook[POLICY]].map(Path::new) {
        let (original, folder) = (fs::read(path).unwrap(), path.parent().unwrap());
        let mut flipped = original.clone();
        flipped[original.len() / 2] ^= 1;
        let changes: [&dyn Fn(); 5] = [
            &|| fs::write(path, &flipped).unwrap(),
            &|| fs::write(path, "").unwrap(),
            &|| fs::write(path, "#!/bin/sh\nexit 0\n").unwrap(),
            &|| drop(Run::of(Command::new("mkfifo").arg("-m700").arg(path)).ok()),
            &|| (),
        ];
        let replace = |make: &dyn Fn()| {
            tamper(folder, || {
                let _ = fs::remove_file(path);
                make();
                let _ = path.exists().then(|| set_mode(path, 0o500));
            });
        };
        for change in changes {
            replace(change);
            assert_denied(call(&sandbox, &hook, "ls"), BROKEN);
        }
        // Written by a child, so that no other test's fork can still have it open when it runs.
        sandbox.write(sandbox.root.join("original"), &original);
        replace(&|| drop(Run::of(Command::new("cp").arg(sandbox.root.join("original")).arg(path)).ok()));
        call(&sandbox, &hook, "ls").ok();
    }
}

#[test]
fn a_missing_binding_or_a_malformed_seal_denies() {
    let sandbox = stand_in::with("claude-code");
    let hook = registered(&sandbox, "");
    for kept in GATE_SEAL..=POLICY + 1 {
        let run = call(&sandbox, &hook[..kept], "ls");
        assert!(run.code == Some(2) && run.stderr.contains(BROKEN), "{kept}: {run:#?}");
    }
    for place in GATE_SEAL..=POLICY {
        for malformed in ["", "*", &hook[place][1..], &hook[place].to_uppercase()] {
            let mut hook = hook.clone();
            hook[place] = malformed.into();
            assert_denied(call(&sandbox, &hook, "ls"), BROKEN);
        }
    }
}

#[test]
fn a_gate_that_fails_denies_and_never_sees_a_loader_variable() {
    let sandbox = stand_in::with("claude-code");
    let mut hook = registered(&sandbox, "");
    hook[GATE] = sandbox.root.join("gate").to_str().unwrap().into();
    let mut with_gate = |script: &str| {
        let script = format!("#!/bin/sh\n{script}\n");
        sandbox.write(&hook[GATE], &script);
        set_mode(hook[GATE].as_ref(), 0o700);
        hook[GATE_SEAL] = hex::encode(Sha256::digest(script));
        let mut program = sandbox.program(&hook[0]);
        program.args(&hook[1..]).envs([("PATH", "/missing"), ("LD_LIBRARY_PATH", "/x"), ("PERL5OPT", "x")]);
        call_with(program, &sandbox, "ls")
    };
    assert_denied(with_gate("exit 1"), "could not judge");
    assert_denied(with_gate("kill -KILL $$"), "could not judge");
    assert_eq!(with_gate(r#"echo "<$LD_LIBRARY_PATH$PERL5OPT>""#).ok().stdout, "<>\n");
}

#[test]
#[ignore = "needs bash, zsh, fish and busybox"]
fn the_hook_works_under_each_system_shell_and_through_each_login_shell() {
    let sandbox = stand_in::with("claude-code");
    let hook = registered(&sandbox, "");
    let line = mainframe::gate::hook::settings::shell_line(&hook);
    let as_system = |shell: &[&str]| {
        [shell, &hook[1..].iter().map(String::as_str).collect::<Vec<_>>()]
            .concat()
            .into_iter()
            .map(String::from)
            .collect()
    };
    let mut ways: Vec<Vec<String>> = vec![as_system(&["bash", "--posix"]), as_system(&["busybox", "sh"])];
    ways.extend(["bash", "zsh", "fish"].map(|shell| vec![shell.into(), "-c".into(), line.clone()]));
    for way in &ways {
        call(&sandbox, way, "ls").ok();
        assert_denied(call(&sandbox, way, "rm notes.txt"), "notes.txt");
    }
    fs::write(&hook[POLICY], "{}").unwrap();
    ways.iter().for_each(|way| assert_denied(call(&sandbox, way, "ls"), BROKEN));
}
