//! What a confined command can and cannot write.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::Path;

use mainframe::exec::confine::{Bounds, Network, Occupant, Plan};
use mainframe::folders::Folders;
use mainframe::gate::{Action, Caller, Decision, Flags, Gate, Ledger, Request};

use super::*;
use crate::support::sandbox::{executable, snapshot};

fn can_write(sandbox: &Sandbox, flags: &str, path: &Path) -> bool {
    let run = Run::of(&mut unread(sandbox, flags, &format!("echo started; echo x >> '{}'", path.display())));
    assert_eq!(run.stdout, "started\n", "{run:#?}");
    run.code == Some(0)
}

#[test]
fn a_script_that_the_gate_cannot_read_changes_nothing_outside() {
    let attempts = [
        "rm $OUT/file",
        "rmdir $OUT/empty",
        "true > $OUT/file",
        "echo more >> $OUT/file",
        "truncate -s 0 $OUT/file",
        "mv $OUT/file $OUT/moved",
        "mv $OUT/file taken",
        "echo x > mine && mv mine $OUT/file",
        "echo x > $OUT/new",
        "mkdir $OUT/folder",
        "mkfifo $OUT/fifo",
        "ln -s file $OUT/link",
        "ln $OUT/file alias && echo x > alias",
    ];
    for (attempt, way) in attempts.iter().flat_map(|attempt| [(attempt, "../outside"), (attempt, "door")]) {
        let sandbox = workspace();
        let outside = sandbox.root.join("outside");
        sandbox.write(outside.join("file"), "precious");
        fs::create_dir(outside.join("empty")).unwrap();
        let (before, script) =
            (snapshot(&outside), format!("ln -sfn ../outside door; echo ran; OUT={way}; {attempt}"));

        let run = Run::of(&mut unread(&sandbox, "", &script));
        assert!(run.code != Some(0) && run.stdout == "ran\n", "{script}: {run:#?}");
        assert_eq!(snapshot(&outside), before, "{script}");

        Run::of(sandbox.program("sh").args(["-c", &script])).ok();
        assert_ne!(snapshot(&outside), before, "unconfined, `{script}` does change something");
    }
}

#[test]
fn git_commits_in_a_repository_and_in_its_linked_worktree() {
    let mut sandbox = workspace();
    let commit = "mkdir -p a b && date > a/$$ && mv a/$$ b/ && git add . && git commit -qm work";
    Run::of(&mut unread(&sandbox, "--strict", commit)).ok();
    Run::of(sandbox.program("git").args(["worktree", "add", "-q", "../linked"])).ok();
    sandbox.cwd = sandbox.root.join("linked");
    Run::of(&mut unread(&sandbox, "--strict", commit)).ok();
    assert_eq!(sandbox.run("exec -- git rev-list --count HEAD").ok().stdout, "2\n");
}

#[test]
#[ignore = "needs cargo and a linker"]
fn cargo_builds_and_runs_a_program() {
    let mut sandbox = workspace();
    let toolchain = Path::new(env!("CARGO")).parent().unwrap();
    sandbox.env.insert("PATH".into(), format!("{}:/usr/bin:/bin", toolchain.display()));
    fs::create_dir(sandbox.home.join(".cargo")).unwrap();
    sandbox.write("Cargo.toml", "[package]\nname = 'hello'\nedition = '2021'\n[workspace]\n");
    sandbox.write("src/main.rs", "fn main() { println!(\"built\") }");
    sandbox.run("exec --strict --net none -- cargo build").ok();
    assert_eq!(sandbox.run("exec -- target/debug/hello").ok().stdout, "built\n");
}

#[test]
fn temp_folders_and_caches_are_writable_and_the_rest_of_home_is_not() {
    let sandbox = in_repository(Sandbox::inside(Path::new("/var/tmp")));
    fs::create_dir_all(sandbox.home.join(".cargo/bin")).unwrap();
    set_policy(&sandbox, "");
    let temp = tempfile::tempdir_in("/tmp").unwrap();
    for path in [temp.path().join("x"), sandbox.home.join(".cache/x"), sandbox.home.join(".cargo/registry/x")]
    {
        assert!(can_write(&sandbox, "", &path), "{path:?}");
    }
    let own = [".config/mainframe/policy.toml", ".local/state/mainframe/gate/audit.jsonl"];
    for name in [".profile", ".cargo/bin/x", ".cargo/config.toml"].iter().chain(&own) {
        assert!(!can_write(&sandbox, "", &sandbox.home.join(name)), "{name}");
    }
}

#[test]
fn a_temp_folder_that_holds_the_store_is_swapped_for_another() {
    let sandbox = in_repository(Sandbox::inside(Path::new("/tmp")));
    let run = Run::of(&mut unread(&sandbox, "--json", "made=$(mktemp) && rm $made"));
    assert_eq!(run.expect("exited")["confinement"]["withheld"][0], "/tmp");
}

#[test]
fn a_redirected_stream_can_be_opened_again() {
    let sandbox = workspace();
    let log = sandbox.root.join("log");
    Run::of(unread(&sandbox, "", "echo hi >/dev/stderr 2>/dev/null").stderr(fs::File::create(&log).unwrap()))
        .ok();
    assert_eq!(fs::read_to_string(log).unwrap(), "hi\n");
}

#[test]
fn what_one_command_plants_grants_nothing_to_the_next() {
    let sandbox = workspace();
    let outside = sandbox.root.join("outside");
    fs::create_dir_all(outside.join(".git")).unwrap();
    fs::create_dir(sandbox.home.join(".npm")).unwrap();
    let plant = format!(
        "ln -s {0} \"$HOME/.npm/_cacache\" && mkdir -p .git/worktrees/x && echo {0}/.git > .git/worktrees/x/gitdir",
        outside.display()
    );
    Run::of(&mut unread(&sandbox, "", &plant)).ok();
    assert!(!can_write(&sandbox, "", &outside.join("x")));
    Run::of(&mut unread(&sandbox, "", "mv .git old && echo 'gitdir: ../outside' > .git")).ok();
    assert!(!can_write(&sandbox, "", &outside.join("x")));
}

#[test]
fn a_pointer_to_the_git_folder_of_another_worktree_grants_nothing() {
    let sandbox = workspace();
    for line in
        ["init -q ../other", "-C ../other commit -qm x --allow-empty", "-C ../other worktree add -q ../w"]
    {
        Run::of(sandbox.program("git").args(line.split(' '))).ok();
    }
    fs::rename(sandbox.cwd.join(".git"), sandbox.cwd.join("old")).unwrap();
    for target in ["../other/.git", "../other/.git/worktrees/w"] {
        sandbox.write(".git", format!("gitdir: {target}\n"));
        for path in ["other/x", "other/.git/x", "w/x"] {
            assert!(!can_write(&sandbox, "", &sandbox.root.join(path)), "{target}: {path}");
        }
    }
}

#[test]
#[ignore = "needs root"]
fn root_makes_no_cache_in_another_users_home() {
    let mut sandbox = workspace();
    sandbox.env.insert("XDG_STATE_HOME".into(), sandbox.root.join("state").to_str().unwrap().into());
    std::os::unix::fs::chown(&sandbox.home, Some(65534), Some(65534)).unwrap();
    let before = snapshot(&sandbox.home);
    sandbox.run("exec -- true").ok();
    assert_eq!(snapshot(&sandbox.home), before);
}

#[test]
fn a_workspace_that_leads_to_mainframes_files_is_refused() {
    let mut sandbox = workspace();
    sandbox.write("dotfiles/policy.toml", "");
    fs::create_dir_all(sandbox.config()).unwrap();
    symlink(sandbox.cwd.join("dotfiles/policy.toml"), sandbox.config().join("policy.toml")).unwrap();
    let refused = |sandbox: &Sandbox, cause| {
        sandbox.run("exec --json -- touch ran").refused_for("workspace-unsafe", cause);
        assert!(!sandbox.cwd.join("ran").exists());
    };
    refused(&sandbox, "dotfiles/policy.toml");
    fs::remove_file(sandbox.config().join("policy.toml")).unwrap();

    // The store lies elsewhere, but the link to it could be replaced.
    symlink(&sandbox.home, sandbox.cwd.join("link")).unwrap();
    sandbox.env.insert("XDG_DATA_HOME".into(), sandbox.cwd.join("link/data").to_str().unwrap().into());
    refused(&sandbox, "data/mainframe");
    sandbox.env.remove("XDG_DATA_HOME");

    for cwd in [sandbox.home.clone(), sandbox.config()] {
        sandbox.cwd = cwd;
        refused(&sandbox, "mainframe");
    }
}

#[test]
fn the_policy_and_the_profile_decide_what_is_writable() {
    let sandbox = workspace();
    let (own, extra) = (sandbox.cwd.join("x"), sandbox.root.join("extra/x"));
    sandbox.write(&extra, "");
    assert!(can_write(&sandbox, "", &own) && !can_write(&sandbox, "", &extra));
    assert!(!can_write(&sandbox, "--profile readonly", &own));
    set_policy(&sandbox, "workspaces = ['.', '../extra']");
    assert!(can_write(&sandbox, "", &own) && can_write(&sandbox, "", &extra));

    // The project is in `/tmp` and the home is not, so only the project's place withholds `/tmp`.
    let (mut apart, project) =
        (Sandbox::inside(Path::new("/var/tmp")), tempfile::tempdir_in("/tmp").unwrap());
    apart.cwd = project.path().into();
    assert!(!can_write(&apart, "--profile readonly", &apart.cwd.join("x")));
}

#[test]
fn a_nested_exec_widens_nothing() {
    let sandbox = workspace();
    let (outside, mainframe) = (sandbox.root.join("outside"), executable("mainframe"));
    fs::create_dir(&outside).unwrap();
    sandbox.write("own/mainframe/policy.toml", format!("workspaces = ['{}']", outside.display()));
    let nested = |flags: &str, script: &str| {
        Run::of(&mut unread(&sandbox, flags, &format!("m={}; {script}", mainframe.display())))
    };
    nested("", "$m exec -- touch fine").ok();
    let forged = "export XDG_CONFIG_HOME=$PWD/own; unset MAINFRAME_CONFINED; $m exec -- touch ../outside/x";
    for script in [forged, "cd ../outside; $m exec --profile system -- touch x"] {
        assert!(nested("", script).stderr.contains("touch: cannot touch"), "{script}");
    }
    assert_eq!(snapshot(&outside).len(), 0);
    let report = nested("--net none", "$m exec --net all --json -- true").json();
    assert_eq!(report["confinement"]["network"], "kernel");
    nested("--profile readonly", "$m exec --profile system --json -- touch x").refused("command-blocked");
}

#[test]
fn a_confined_agents_gate_keeps_records_and_cannot_approve() {
    let sandbox = workspace();
    let state = sandbox.home.join(".local/state/mainframe");
    let folders = Folders { data: sandbox.data(), config: sandbox.config(), state: state.clone() };
    set_policy(&sandbox, "");
    sandbox.write("notes.txt", "only here");
    let gate = Gate::open(folders.clone(), &sandbox.cwd, Flags::default()).unwrap();
    let call = Request {
        tool: "Bash".into(),
        cwd: sandbox.cwd.clone(),
        action: Action::Shell("rm notes.txt".into()),
    };
    let passes = || matches!(gate.decide(&call, Caller { host: "test", launch: None }), Decision::Pass);
    let approve = || {
        let ledger = Ledger::open(&folders).unwrap();
        ledger.approve(&ledger.pending().unwrap()[0])
    };
    // The bounds hold for one thread only.
    let confined = |work: &(dyn Fn() + Sync)| {
        let (project, policy, occupant) = (&gate.project, &gate.policy, Occupant::Agent);
        let bounds = Bounds {
            folders: &folders,
            project,
            policy,
            extra: &[],
            occupant,
            network: Network::All,
            strict: true,
        };
        let inside = || Plan::new(&bounds).unwrap().enforce().map(|_| work()).unwrap();
        std::thread::scope(|scope| scope.spawn(inside).join().unwrap());
    };
    confined(&|| {
        assert!(!passes() && approve().is_err());
        assert!(fs::write(sandbox.config().join("policy.toml"), "x").is_err());
        assert!(fs::create_dir_all(sandbox.data()).is_err());
        sandbox.json("awm checkpoint key value").expect("stored");
        sandbox.run("exec --json --background -- true").expect("started");
    });
    approve().unwrap();
    confined(&|| assert!(passes() && !passes() && approve().is_err()));
    assert_eq!(fs::read_dir(state.join("gate/copies")).unwrap().count(), 1);
    assert_eq!(Ledger::open(&folders).unwrap().log(10, |entry| entry.host == "test").unwrap().len(), 3);
}
