//! The process that the user started becomes the host, with their arguments and a clean environment.

use std::ffi::OsStr;
use std::io::Write;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::process::ExitStatusExt;
use std::process::Stdio;

use rustix::process::Signal;

use super::stand_in::{self, NATIVE, launch};
use crate::support::Run;
use crate::support::sandbox::{signal, snapshot};

#[test]
fn arguments_stdin_and_the_exit_status_pass_through() {
    for host in NATIVE {
        let sandbox = stand_in::with(host);
        let mut command = launch(&sandbox, &format!("{host} --"), r#"printf '%s|' "$@"; cat; exit 37"#);
        command.args(["", "a 'b' $c", "--json", "--help", "--", "-c"]).arg(OsStr::from_bytes(b"\xff"));
        let mut child = command.stdin(Stdio::piped()).spawn().unwrap();
        child.stdin.take().unwrap().write_all(b"typed").unwrap();
        let output = child.wait_with_output().unwrap();
        assert!(output.stdout.ends_with(b"|a 'b' $c|--json|--help|--|-c|\xff|typed"), "{output:?}");
        assert_eq!((output.status.code(), output.stderr), (Some(37), vec![]));
    }
}

#[test]
fn signals_reach_the_host_and_ignored_ones_stay_ignored() {
    let sandbox = stand_in::with("opencode");
    for sent in [Signal::TERM, Signal::HUP, Signal::USR1, Signal::PIPE] {
        let mut child = stand_in::running(&sandbox, "opencode");
        let _stdin = child.stdin.take();
        signal(&child, sent);
        assert_eq!(child.wait().unwrap().signal(), Some(sent.as_raw()));
    }
    let mut ignoring = sandbox.wrapped(&["sh", "-c", r#"trap '' INT; exec "$@""#, "sh"], "launch opencode");
    assert_eq!(Run::of(ignoring.env("STAND_IN", "kill -INT $$; echo alive")).ok().stdout, "alive\n");
}

#[test]
fn loader_variables_are_removed_by_name_and_credentials_stay() {
    let sandbox = stand_in::with("claude-code");
    let loaders = "BASH_ENV ENV NODE_OPTIONS NODE_PATH NODE_V8_COVERAGE NODE_REPL_HISTORY PERL5OPT PERL5LIB PERLLIB \
                   LD_LIBRARY_PATH LD_ANYTHING DYLD_ANYTHING BASH_FUNC_ls%% CLAUDE_CODE_SIMPLE CLAUDE_CODE_SAFE_MODE";
    let run = || {
        let mut command = launch(&sandbox, "claude", "env");
        command
            .envs(loaders.split_whitespace().map(|name| (name, "/loader")))
            .env("old_function", "() { /loader; }");
        Run::of(command.env("ANTHROPIC_API_KEY", "secret").env("ENVIRONMENT", "kept")).ok()
    };
    let Run { stdout, stderr, .. } = run();
    assert!(!stdout.contains("/loader") && !stderr.contains("secret"), "{stdout}{stderr}");
    let named: Vec<_> = stderr.split([' ', ',', '\n']).collect();
    assert!(loaders.split_whitespace().chain(["old_function"]).all(|name| named.contains(&name)), "{stderr}");
    for kept in ["ANTHROPIC_API_KEY=secret", "ENVIRONMENT=kept", "DISABLE_AUTOUPDATER=1", "DISABLE_UPDATES=1"]
    {
        assert!(stdout.lines().any(|line| line == kept), "{kept}");
    }

    sandbox.write(".mainframe/policy.toml", "environment.keep = ['NODE_OPTIONS']");
    sandbox.write(sandbox.config().join("policy.toml"), "environment.keep = ['LD_LIB*']");
    let stdout = run().stdout;
    assert_eq!(
        stdout.lines().filter(|line| line.contains("/loader")).collect::<Vec<_>>(),
        ["LD_LIBRARY_PATH=/loader"]
    );
}

#[test]
fn only_mainframes_own_folders_change_and_a_dry_run_changes_nothing() {
    for host in NATIVE {
        let sandbox = stand_in::with(host);
        let before = snapshot(&sandbox.root);
        let report = sandbox.json(&format!("launch {host} --dry-run")).expect("would-launch");
        assert_eq!(report["version"], stand_in::tested_version(host));
        sandbox.run(&format!("launch {host} --json --dry-run --sandbox -- --yolo")).expect("would-launch");
        assert_eq!(snapshot(&sandbox.root), before);

        Run::of(&mut launch(&sandbox, host, "")).ok();
        let mut after = snapshot(&sandbox.root);
        after.retain(|path, found| before.get(path) != Some(found) && !path.ends_with("questions"));
        let home = sandbox.home.strip_prefix(&sandbox.root).unwrap();
        let own = [home.join(".local/state"), home.join(".local/share/mainframe")];
        assert!(after.keys().all(|path| own.iter().any(|own| path.starts_with(own))), "{after:#?}");
    }
}

#[test]
fn the_project_option_chooses_the_folder_and_its_pin() {
    let sandbox = stand_in::with("opencode");
    let other = sandbox.project("other");
    stand_in::install(&sandbox, other.join("mainframe.lock"), "opencode", "900.0.0");
    let run = Run::of(&mut launch(&sandbox, "opencode --project ../other", r#"pwd; echo "$0""#)).ok();
    assert!(run.stdout.starts_with(other.to_str().unwrap()) && run.stdout.contains("-900.0.0-"), "{run:#?}");
    assert!(run.stderr.contains("900.0.0 is newer than"), "{run:#?}");
    // The launch has made that lock a root.
    sandbox.json("host prune --yes").expect("already-pruned");
    sandbox.json("launch opencode --project missing").refused_for("disk", "missing");
}

#[test]
fn a_launch_with_nothing_to_record_does_not_wait_for_the_store() {
    let sandbox = stand_in::with("opencode");
    Run::of(&mut launch(&sandbox, "opencode", "")).ok();
    let lock = std::fs::File::open(sandbox.data().join("lifecycle.lock")).unwrap();
    lock.lock().unwrap();
    let mut child = launch(&sandbox, "opencode", "").spawn().unwrap();
    crate::support::wait_until("the launch", || child.try_wait().unwrap().is_some());
    Run::wait(child).ok();
}

#[test]
fn the_system_copy_runs_only_when_asked_for_and_never_from_the_project() {
    let mut sandbox = stand_in::with("opencode");
    sandbox.json("launch copilot").refused_for("host-missing", "mainframe host install copilot --download");
    let (outside, inside) = (sandbox.root.join("bin/copilot"), sandbox.cwd.join("bin/copilot"));
    stand_in::put_on_path(&mut sandbox, inside, stand_in::script("1.0.102"));
    sandbox.json("launch copilot --runtime system").refused_for("host-missing", "outside the project");

    sandbox.write(&outside, stand_in::script("1.0.102"));
    crate::support::sandbox::set_mode(&outside, 0o755);
    sandbox.env.get_mut("PATH").unwrap().push_str(&format!(":{}/bin", sandbox.root.display()));
    sandbox.json("launch copilot").refused("host-missing");
    for runtime in ["system", "auto"] {
        let run =
            Run::of(&mut launch(&sandbox, &format!("copilot --runtime {runtime}"), r#"echo "$0 $*""#)).ok();
        assert!(
            run.stdout.starts_with(outside.to_str().unwrap()) && run.stdout.contains("--plugin-dir"),
            "{run:#?}"
        );
        assert!(run.stderr.contains("unverified"), "{run:#?}");
    }
    assert_eq!(stand_in::questions_asked(&sandbox), 1);
    sandbox.write(&outside, stand_in::script("0.0.1"));
    sandbox.json("launch copilot --runtime system").refused_for("host-too-old", "0.0.1");
}
