//! The verdict, the folder, the environment and the approver.

use std::fs;

use super::*;
use crate::support::sandbox::set_mode;

#[test]
fn a_blocked_command_does_not_run() {
    let sandbox = workspace();
    sandbox.write("notes.txt", "only here");
    for flags in ["", "--background"] {
        sandbox
            .run(&format!("exec --json {flags} -- rm notes.txt"))
            .refused_for("command-blocked", "notes.txt");
    }
    let run = sandbox.run("exec -- rm notes.txt");
    assert!(
        run.code == Some(1) && run.stderr.contains("\nSafe route") && run.stderr.contains("gate approve")
    );
    assert!(sandbox.cwd.join("notes.txt").exists());
    set_policy(&sandbox, "deny = ['no-such-program*']");
    sandbox.run("exec --json -- no-such-program").refused("command-blocked");
}

#[test]
fn the_folder_must_lie_in_a_workspace() {
    let sandbox = workspace();
    sandbox.write("sub/file", "");
    let inside = sandbox.run("exec --cwd sub -- printenv PWD").ok().stdout;
    assert_eq!(inside.trim(), sandbox.cwd.join("sub").to_str().unwrap());
    assert_eq!(sandbox.run("exec --cwd sub -- ls").ok().stdout, "file\n");
    std::os::unix::fs::symlink(sandbox.project("other"), sandbox.cwd.join("door")).unwrap();
    for cwd in ["..", "door", "sub/../../other", "missing", "sub/file"] {
        sandbox.run(&format!("exec --json --cwd {cwd} -- true")).refused("outside-workspace");
    }
}

#[test]
fn filtered_variables_are_gone_for_the_program_and_for_the_verdict() {
    let mut sandbox = workspace();
    sandbox
        .env
        .extend([("API_TOKEN", "x"), ("KEPT", "y"), ("OUT", "build/")].map(|(k, v)| (k.into(), v.into())));
    sandbox.write("notes.txt", "only here");
    Run::of(&mut shell(&sandbox, "", "rm -f ${OUT}notes.txt")).ok();

    set_policy(&sandbox, "environment.deny = ['*_TOKEN', 'OUT']");
    for flags in ["", "--timeout 10m"] {
        let seen = sandbox.run(&format!("exec {flags} -- env")).ok().stdout;
        assert!(seen.contains("KEPT=y") && !seen.contains("API_TOKEN"), "{seen}");
    }
    Run::of(&mut shell(&sandbox, "--json", "rm -f ${OUT}notes.txt")).refused("command-blocked");

    set_policy(&sandbox, "environment.allow = ['KEPT']");
    sandbox.write("bin/own-tool", "#!/bin/sh\necho $KEPT $API_TOKEN $HOME");
    set_mode(&sandbox.cwd.join("bin/own-tool"), 0o755);
    sandbox.env.insert("PATH".into(), format!("{}/bin:/usr/bin", sandbox.cwd.display()));
    assert_eq!(sandbox.run("exec -- own-tool").ok().stdout, "y\n");
}

#[test]
fn the_users_approver_is_asked_about_a_blocked_command() {
    let sandbox = workspace();
    let (approver, asked) = (sandbox.root.join("approver"), sandbox.root.join("asked"));
    let answer = |status: u8| {
        sandbox
            .write(&approver, format!("#!/bin/sh\ncat > {}\necho chatter\nexit {status}", asked.display()));
        set_mode(&approver, 0o755);
    };
    let remove = || sandbox.run("exec --json -- rm notes.txt");
    let line = format!("approver = '{}'", approver.display());
    sandbox.write("notes.txt", "only here");

    set_policy(&sandbox, &line);
    remove().refused_for("command-blocked", "gave no answer");
    answer(0);
    sandbox.run("exec -- true").ok();
    sandbox.run("exec --json -- touch .mainframe/policy.toml").refused_for("command-blocked", "guard.files");
    set_policy(&sandbox, "");
    sandbox.write(".mainframe/policy.toml", &line);
    remove().refused("command-blocked");
    assert!(!asked.exists());

    set_policy(&sandbox, &line);
    answer(1);
    remove().refused("command-blocked");
    let question: serde_json::Value = serde_json::from_slice(&fs::read(&asked).unwrap()).unwrap();
    assert_eq!(
        (&question["argv"][1], &question["findings"][0]["tier"].is_string()),
        (&"notes.txt".into(), &true)
    );
    answer(0);
    remove().expect("exited");
    assert!(!sandbox.cwd.join("notes.txt").exists());
    assert_eq!(fs::read_dir(sandbox.home.join(".local/state/mainframe/gate/copies")).unwrap().count(), 1);

    set_policy(&sandbox, &format!("approver = '{}/approver'", sandbox.cwd.display()));
    sandbox.run("exec --json -- true").refused_for("workspace-unsafe", "approver");
}
