//! `doctor`: each problem is found, and the command that comes with it mends it.

use std::fs;

use serde_json::Value;

use super::{overwrite, payload};
use crate::support::releases::Packed;
use crate::support::sandbox::{set_mode, snapshot};
use crate::support::{Registry, Run, Sandbox};

fn healthy() -> (Sandbox, Registry) {
    let ([old, new], registry) = (Packed::pair(), Registry::start());
    let mut sandbox = Sandbox::bootstrapped(&old);
    Run::of(&mut sandbox.upgrade(&new)).expect("upgraded");
    sandbox.configure(&registry, "");
    registry.release("codex", "1.0.0");
    sandbox.json("host update codex@1.0.0 --yes").ok();
    let path =
        format!("{}:{}", sandbox.link().parent().unwrap().display(), sandbox.root.join("tools").display());
    sandbox.env.insert("PATH".into(), path);
    (sandbox, registry)
}

/// The findings at one level. The exit status must agree with them.
fn findings(sandbox: &Sandbox, level: &str) -> Vec<Value> {
    let run = sandbox.json("doctor");
    let all = run.json()["findings"].as_array().unwrap().clone();
    let is_healthy = all.iter().all(|finding| finding["level"] != "problem");
    assert_eq!((run.code, &run.json()["healthy"]), (Some((!is_healthy).into()), &is_healthy.into()));
    all.into_iter().filter(|finding| finding["level"] == level).collect()
}

/// There must be one problem, which names `cause`, and running its command must mend it.
#[track_caller]
fn assert_mended(sandbox: &Sandbox, cause: &str) {
    let problems = findings(sandbox, "problem");
    assert!(problems.len() == 1 && problems[0]["message"].as_str().unwrap().contains(cause), "{problems:#?}");
    let command = problems[0]["remedy"].as_str().unwrap().split('`').nth(1).unwrap();
    let mut shell = sandbox.program("/bin/sh");
    shell.args(["-c", command]).env("PATH", format!("{}:/usr/bin:/bin", sandbox.env["PATH"]));
    Run::of(shell.current_dir(sandbox.origin())).ok();
    assert_eq!(findings(sandbox, "problem"), [(); 0].map(Value::from));
}

#[test]
fn it_passes_a_new_home_and_a_healthy_one_and_writes_nothing() {
    let sandbox = Sandbox::new();
    sandbox.run("doctor").ok();
    assert!(snapshot(&sandbox.home).is_empty());

    let (sandbox, _registry) = healthy();
    let before = snapshot(&sandbox.home);
    assert_eq!(findings(&sandbox, "ok").iter().filter(|finding| finding["check"] == "payloads").count(), 3);
    assert!(findings(&sandbox, "warning").iter().all(|finding| finding["check"] == "store"));
    sandbox.run("doctor --self").ok();
    assert_eq!(snapshot(&sandbox.home), before);
}

#[test]
fn each_problem_comes_with_a_command_that_mends_it() {
    let (mut sandbox, registry) = healthy();
    overwrite(&sandbox.payload("codex").join("package.json"), "{}");
    sandbox.run("doctor --self").ok();
    assert_mended(&sandbox, "changed: payload/package.json");

    registry.release("codex", "2.0.0");
    sandbox.cwd = sandbox.project("my project");
    sandbox.json("host update codex@2.0.0 --project --yes").ok();
    overwrite(&sandbox.payload("codex").join("package.json"), "{}");
    sandbox.cwd = sandbox.home.clone();
    assert_mended(&sandbox, "codex-2.0.0");

    for release in Packed::pair() {
        overwrite(&payload(&sandbox, &release).join("VERSION"), "?");
        assert_mended(&sandbox, &format!("mainframe-{}", release.version));
    }
    fs::remove_file(sandbox.link()).unwrap();
    assert_mended(&sandbox, "is missing");
    fs::remove_file(sandbox.data().join("release/current")).unwrap();
    assert_mended(&sandbox, "does not lead to");
    for folder in [sandbox.data(), sandbox.data().join("store"), sandbox.data().join("staging")] {
        set_mode(&folder, 0o777);
        assert_mended(&sandbox, "other users");
    }
}

#[test]
fn mistakes_in_the_users_files_are_named_by_line() {
    let sandbox = Sandbox::new();
    for file in ["config.toml", "mainframe.lock", "policy.toml"] {
        sandbox.write(sandbox.config().join(file), "\noops");
    }
    let problems = findings(&sandbox, "problem");
    assert_eq!(
        Vec::from_iter(problems.iter().map(|problem| &problem["check"])),
        ["config", "pins", "policy"]
    );
    assert!(problems.iter().all(|problem| problem["message"].as_str().unwrap().contains("line 2")));
}

#[test]
fn each_other_copy_on_path_is_one_warning() {
    let (mut sandbox, _registry) = healthy();
    for file in ["tools/codex", "more/codex", "more/mainframe"] {
        sandbox.write(sandbox.root.join(file), "");
        set_mode(&sandbox.root.join(file), 0o755);
    }
    let path = format!("{0}:{1}:{0}", sandbox.env["PATH"], sandbox.root.join("more").display());
    sandbox.env.insert("PATH".into(), path);
    assert_eq!(findings(&sandbox, "warning").iter().filter(|finding| finding["check"] == "path").count(), 3);
    sandbox.run("doctor").ok();
}

#[test]
#[ignore = "needs root, to mount"]
fn a_noexec_store_and_a_mount_inside_the_release_are_named() {
    let [old, new] = Packed::pair();
    let sandbox = Sandbox::bootstrapped(&old);
    new.write_to(&sandbox.origin());
    let inside = |folder: &std::path::Path, options: &str, line: &str| {
        let script =
            format!(r#"mount --bind "$0" "$0" && mount -o remount,bind,{options} "$0" && exec "$@""#);
        Run::of(
            &mut sandbox
                .wrapped(&["unshare", "--mount", "sh", "-c", &script, folder.to_str().unwrap()], line),
        )
    };
    let noexec = inside(&sandbox.home, "noexec", "doctor");
    assert!(noexec.code == Some(1) && noexec.stdout.contains("mounted noexec"), "{noexec:#?}");
    assert!(inside(&sandbox.home, "ro", "doctor").ok().stdout.contains("is read-only"));
    inside(&sandbox.home, "ro", &format!("upgrade --version {} --json", old.version))
        .expect("already-upgraded");
    let upgrade = format!("upgrade --version {} --yes --json", new.version);
    inside(&payload(&sandbox, &old).join("bin"), "rw", &upgrade).refused_for("unsafe-path", "payload/bin");
}

#[test]
fn a_ca_file_that_is_missing_or_holds_no_certificate_is_a_problem() {
    let sandbox = Sandbox::new();
    sandbox.write(sandbox.config().join("config.toml"), "ca_file = 'ours.pem'");
    let is_named = |problem: &serde_json::Value| problem["message"].as_str().unwrap().contains("ours.pem");
    assert!(findings(&sandbox, "problem").iter().any(is_named));
    sandbox.write(sandbox.config().join("ours.pem"), "<html>");
    assert!(findings(&sandbox, "problem").iter().any(is_named));
    let authority = crate::support::registry::Certificates::new("localhost").ca_pem;
    sandbox.write(sandbox.config().join("ours.pem"), authority);
    assert!(findings(&sandbox, "problem").is_empty());
}
