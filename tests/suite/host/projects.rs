//! A project's `mainframe.lock`.

use std::fs;

use super::published;
use crate::support::{Release, Sandbox};

#[test]
fn a_lock_gives_the_same_bundles_on_another_machine() {
    let (registry, mut first) = published("codex", &["1.0.0"]);
    registry.release("gemini", "2.0.0");
    let project = first.project("app");
    first.cwd = project.join("src");
    fs::create_dir(&first.cwd).unwrap();
    first.json("host pin codex gemini --project --yes").ok();
    assert!(!first.user_lock().exists());

    let mut second = Sandbox::using(&registry);
    second.cwd = second.project("checkout");
    fs::copy(project.join("mainframe.lock"), second.cwd.join("mainframe.lock")).unwrap();
    let [here, there] = [&first, &second].map(|home| home.json("host install --download --yes").ok().lines());
    assert_eq!(here.len(), 2);
    for (here, there) in here.iter().zip(&there) {
        assert!(here["bundle_id"].is_string() && here["pinned_by"] == "project");
        assert_eq!(here["bundle_id"], there["bundle_id"]);
    }
}

#[test]
fn projects_work_side_by_side_and_prune_spares_each_while_it_exists() {
    let (_registry, mut sandbox) = published("codex", &["1.0.0", "2.0.0", "3.0.0"]);
    let projects =
        [("one", "1.0.0"), ("disk/two", "2.0.0")].map(|(name, version)| (sandbox.project(name), version));
    for (project, version) in &projects {
        sandbox.cwd = project.clone();
        sandbox.write("mainframe.lock", Release::new("codex", version).lock());
        sandbox.json("host install --download --yes").expect("installed");
    }
    let note = sandbox.json("host update codex --yes").expect("updated")["notes"][0].to_string();
    assert!(note.contains("--project"), "{note}");
    for (project, version) in &projects {
        sandbox.cwd = project.clone();
        assert_eq!(sandbox.state("codex"), format!("{version} ready"));
    }
    sandbox.cwd = sandbox.home.clone();
    assert_eq!(sandbox.state("codex"), "3.0.0 ready");

    // One lock is in the middle of a merge, and the other's disk is not mounted.
    sandbox.write(projects[0].0.join("mainframe.lock"), "<<<<<<< HEAD\n");
    fs::remove_dir_all(&projects[1].0).unwrap();
    sandbox.json("host prune --yes").expect("already-pruned");
    fs::remove_dir_all(&projects[0].0).unwrap();
    assert_eq!(sandbox.json("host prune --yes").expect("pruned")["deleted"][0]["version"], "1.0.0");
    assert_eq!(sandbox.names("store").len(), 2);
}

#[test]
fn a_pulled_lock_can_be_rolled_back_and_a_downgrade_is_called_out() {
    let (_registry, mut sandbox) = published("codex", &["1.0.0", "2.0.0"]);
    sandbox.cwd = sandbox.project("app");
    let mut report = serde_json::Value::Null;
    for version in ["2.0.0", "1.0.0"] {
        sandbox.write("mainframe.lock", Release::new("codex", version).lock());
        report = sandbox.json("host install --download --yes").expect("installed");
    }
    assert_eq!(report["notes"][0], "this is a downgrade from 2.0.0");
    sandbox.json("host prune --yes").expect("already-pruned");
    sandbox.json("host rollback codex --yes").refused_for("no-previous-pin", "--project");
    sandbox.json("host rollback codex --project --yes").expect("rolled-back");
    assert_eq!(sandbox.state("codex"), "2.0.0 ready");
}

#[test]
fn the_search_for_a_lock_stops_at_the_git_root_the_home_or_a_shared_folder() {
    let mut sandbox = Sandbox::new();
    sandbox.write(sandbox.root.join("mainframe.lock"), Release::new("codex", "1.0.0").lock());
    assert_eq!(sandbox.status("codex")["pinned_by"], "shipped");
    sandbox.cwd = sandbox.project("app");
    assert_eq!(sandbox.status("codex")["pinned_by"], "shipped");

    sandbox.cwd = sandbox.home.join("no-git/src");
    sandbox.write("main.c", "");
    sandbox.write("../mainframe.lock", Release::new("codex", "2.0.0").lock());
    assert_eq!(sandbox.state("codex"), "2.0.0 absent");
    crate::support::sandbox::set_mode(&sandbox.home.join("no-git"), 0o1777);
    assert_eq!(sandbox.status("codex")["pinned_by"], "shipped");
}

#[test]
fn a_project_cannot_name_another_package_or_origin() {
    let (registry, mut sandbox) = published("codex", &["1.0.0"]);
    sandbox.cwd = sandbox.project("cloned");
    let lock = Release::new("codex", "1.0.0").lock();
    for (hostile, cause) in [
        (format!("registry = 'https://127.0.0.1:1'\n{lock}"), "line 1: unknown field `registry`"),
        (lock.replace("version =", "package = 'evil'\nversion ="), "line 2: unknown field `package`"),
        (lock.replace("1.0.0", "1.0.0/../../evil"), "line 2"),
        (lock.replace("hosts.codex", "hosts.evil"), "unknown host"),
    ] {
        sandbox.write("mainframe.lock", hostile);
        sandbox.json("host install --download --yes").refused_for("lock-invalid", cause);
    }
    assert_eq!(registry.state().connections, 0);
    sandbox.write("mainframe.lock", lock);
    for name in ["config.toml", ".mainframe/config.toml", ".npmrc"] {
        sandbox.write(name, "registry = 'https://127.0.0.1:1'");
    }
    sandbox.json("host install --download --yes").expect("installed");
}
