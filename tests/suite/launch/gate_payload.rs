//! The gate as a payload: `gate install`, `gate status`, repair and pruning.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use sha2::{Digest, Sha256};

use super::seal::{GATE, assert_denied, call, registered};
use super::stand_in;
use crate::support::sandbox::{executable, set_mode, tamper};
use crate::support::{Run, Sandbox, system, words};

#[test]
fn it_is_installed_once_with_a_receipt_and_the_same_bundle_id_anywhere() {
    let sandbox = Sandbox::new();
    assert_eq!(sandbox.json("gate status").ok().json()["gate"]["state"], "absent");
    sandbox.json("gate install --dry-run").expect("would-install");
    assert!(!sandbox.home.join(".local").exists());

    let installed = sandbox.json("gate install").expect("installed");
    sandbox.json("gate install").expect("already-installed");
    let gate = sandbox.json("gate status").ok().json()["gate"].take();
    assert_eq!((&gate["state"], &gate["bundle_id"]), (&"ready".into(), &installed["bundle_id"]));
    assert_eq!(gate["sha256"], hex::encode(Sha256::digest(fs::read(executable("mainframe-gate")).unwrap())));
    assert!(Path::new(gate["path"].as_str().unwrap()).with_file_name("receipt.json").exists());
    assert_eq!(Sandbox::new().json("gate install").expect("installed")["bundle_id"], gate["bundle_id"]);
    sandbox.json("host prune --yes").expect("already-pruned");
}

#[test]
fn a_corrupt_gate_stops_launches_and_is_repaired_under_a_running_agent() {
    let sandbox = stand_in::with("claude-code");
    let (hook, agent) = (registered(&sandbox, ""), stand_in::running(&sandbox, "claude"));
    tamper(hook[GATE].as_ref(), || fs::write(&hook[GATE], "#!/bin/sh\n").unwrap());

    let status = sandbox.run("gate status");
    assert!(
        status.code == Some(1) && status.stdout.contains("changed: payload/mainframe-gate"),
        "{status:#?}"
    );
    assert!(sandbox.run("doctor").stdout.contains("mainframe gate install --repair"));
    for line in ["launch claude", "gate install"] {
        sandbox.json(line).refused_for("corrupt", "mainframe gate install --repair");
    }
    sandbox.json("gate install --repair --dry-run").expect("would-repair");
    assert!(sandbox.json("gate install --repair").expect("repaired")["quarantine_id"].is_string());
    call(&sandbox, &hook, "ls").ok();
    Run::wait(agent);
}

/// A copy of mainframe in a folder of its own.
fn other_build(sandbox: &Sandbox) -> PathBuf {
    fs::create_dir(sandbox.root.join("build")).unwrap();
    Run::of(Command::new("cp").arg(executable("mainframe")).arg(sandbox.root.join("build"))).ok();
    sandbox.root.join("build/mainframe")
}

#[test]
fn a_build_without_its_gate_says_how_to_get_one_and_another_builds_gate_goes_once_it_is_free() {
    let sandbox = stand_in::with("opencode");
    let other = other_build(&sandbox);
    let run = |line: &str| Run::of(sandbox.program(&other).args(words(line)).arg("--json"));
    let put_gate = |version: &str| {
        sandbox.write(
            other.with_file_name("mainframe-gate"),
            format!("#!/bin/sh\necho mainframe-gate {version}\n"),
        );
        set_mode(&other.with_file_name("mainframe-gate"), 0o755);
    };
    run("launch opencode").refused_for("gate-missing", "cargo install --path .");
    put_gate("99.0.0");
    run("gate install").refused("gate-missing");

    put_gate(mainframe::VERSION);
    let agent = stand_in::running(&sandbox, "opencode");
    run("host prune --yes").expect("already-pruned");
    Run::wait(agent);
    assert_eq!(run("host prune --yes").expect("pruned")["deleted"][0]["host"], "mainframe-gate");
}

#[test]
#[ignore = "needs root"]
fn launch_works_on_a_read_only_store_with_or_without_the_gate_in_it() {
    system::in_namespaces(|| {
        for has_gate in [true, false] {
            let sandbox = stand_in::with("claude-code");
            fs::copy(sandbox.user_lock(), sandbox.cwd.join("mainframe.lock")).unwrap();
            if has_gate {
                sandbox.json("gate install").expect("installed");
            }
            Run::of(
                Command::new("mount").args(["--bind", "-o", "ro"]).args([sandbox.data(), sandbox.data()]),
            )
            .ok();
            let hook = registered(&sandbox, "");
            assert_eq!(Path::new(&hook[GATE]).starts_with(sandbox.data()), has_gate);
            call(&sandbox, &hook, "ls").ok();
            assert_denied(call(&sandbox, &hook, "rm notes.txt"), "notes.txt");
            Run::of(Command::new("umount").arg(sandbox.data())).ok();
        }
    });
}
