//! `release pack`, and the whole life of releases that were packed from two real builds.

use std::fs;
use std::os::unix::fs::chown;
use std::os::unix::process::CommandExt;
use std::process::Command;

use super::{assert_settled_at, meanwhile, overwrite, payload, releases};
use crate::support::releases::{Packed, relabelled, second_build};
use crate::support::sandbox::{executable, set_mode, snapshot};
use crate::support::{Registry, Run, Sandbox, words};

const NOBODY: u32 = 65534;

#[test]
fn pack_refuses_a_missing_gate_a_gate_of_another_version_and_another_platform() {
    let sandbox = Sandbox::new();
    let copy = |file| Run::of(sandbox.program("cp").arg(file).arg(".")).ok();
    let pack = || {
        Run::of(sandbox.program(sandbox.home.join("mainframe")).args(words("release pack --out out --json")))
    };
    copy(executable("mainframe"));
    pack().refused_for("health-check", "mainframe-gate");
    copy(relabelled("mainframe-gate", 1));
    pack().refused_for("health-check", "printed `mainframe-gate 1.");
    let other = if cfg!(target_os = "macos") { "linux-x64" } else { "darwin-arm64" };
    sandbox
        .json(&format!("release pack --out out --platform {other}"))
        .refused_for("platform-unsupported", other);
    assert!(!sandbox.home.join("out").exists());
}

#[test]
#[ignore = "needs root, cargo, curl, dash, bash and busybox"]
fn two_real_builds_live_their_whole_life_under_another_user() {
    let (old, new) = std::thread::scope(|scope| {
        let new = scope.spawn(|| Packed::built(&second_build()));
        (Packed::built(&executable("mainframe")), new.join().unwrap())
    });
    assert_ne!(old.version, new.version);
    let server = Registry::start();
    for release in [&old, &new] {
        release.serve(&server);
    }
    server.release("codex", "1.0.0");
    server.release("copilot", "1.0.0");

    for (shell, is_remote) in [("dash", false), ("busybox sh", true)] {
        let sandbox = Sandbox::using(&server);
        set_mode(&sandbox.root, 0o755);
        for path in snapshot(&sandbox.home).into_keys().chain([".".into()]) {
            chown(sandbox.home.join(path), Some(NOBODY), Some(NOBODY)).unwrap();
        }
        let as_user = |command: &mut Command| Run::of(command.uid(NOBODY).gid(NOBODY));
        let run = |line: &str| as_user(&mut sandbox.installed(line));
        let script = |shell: &str, release: &Packed| {
            let mut command = sandbox.program(words(shell)[0]);
            command.args(&words(shell)[1..]).args(sandbox.bootstrap(release).get_args());
            let remote = ["--from", &server.url, "--ca-file", ".config/mainframe/ca.pem"];
            as_user(command.args(is_remote.then_some(remote).iter().flatten()))
        };
        script(shell, &old).expect("installed");
        run("host update codex@1.0.0 copilot@1.0.0 --yes").ok();
        let slot = run("host remove copilot --yes").expect("removed")["quarantine_id"].take();
        let (pins, codex) = (fs::read(sandbox.user_lock()).unwrap(), run("host status codex").ok().json());

        new.write_to(&sandbox.origin());
        let upgrade = format!("upgrade --version {} --yes", new.version);
        meanwhile(
            || drop(run("version").ok()),
            || {
                if is_remote { script("bash", &new) } else { run(&upgrade) }.expect("upgraded");
                assert_settled_at(&sandbox, &new);
                server.state().requests.clear();
                assert_eq!(run("host status codex").ok().json(), codex);
                run(&format!("host restore copilot --yes --quarantine-id {}", slot.as_str().unwrap()))
                    .expect("restored");
                run("host prune --yes").expect("already-pruned");
                assert!(run("doctor").ok().stdout.contains("and its gate match their receipt"));
                assert_eq!((releases(&sandbox).len(), server.state().requests.len()), (2, 0));
                run("upgrade --rollback --yes").expect("rolled-back");
            },
        );
        assert_settled_at(&sandbox, &old);

        if !is_remote {
            // Another user, time, folder and umask, and the very same bytes.
            let mut pack = sandbox.program("sh");
            as_user(pack.args(["-c", "umask 077; .local/bin/mainframe release pack --out again"])).ok();
            assert!(fs::read(sandbox.home.join("again").join(&old.name)).unwrap() == old.archive);
            overwrite(&payload(&sandbox, &old).join("bin/mainframe-gate"), "");
            assert_eq!(run("doctor --self").code, Some(1));
            run(&upgrade).refused_for("corrupt", "bin/mainframe-gate");
        }
        run("uninstall --yes").expect("uninstalled");
        assert!(!sandbox.data().exists() && !sandbox.link().is_symlink());
        assert_eq!(fs::read(sandbox.user_lock()).unwrap(), pins);
    }
}
