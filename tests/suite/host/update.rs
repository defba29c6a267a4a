//! Update, rollback and outdated.

use super::published;
use super::quarantine::hold;
use crate::support::sandbox::{signal, tamper};
use crate::support::system::with_trace;
use crate::support::{Fault, Release, Run, Sandbox, wait_until};

#[test]
fn update_then_roll_back_offline() {
    let (registry, sandbox) = published("codex", &["1.0.0"]);
    sandbox.json("host update codex --yes").expect("updated");
    sandbox.json("host rollback codex --yes").refused("no-previous-pin");
    sandbox.json("host outdated").expect("up-to-date");
    registry.release("codex", "1.1.0");
    assert_eq!(sandbox.json("host outdated").expect("outdated")["available"], "1.1.0");
    sandbox.json("host update --dry-run").expect("would-update");
    assert_eq!((sandbox.state("codex").as_str(), sandbox.names("store").len()), ("1.0.0 ready", 1));
    assert_eq!(sandbox.json("host update --yes").expect("updated")["previous_version"], "1.0.0");
    assert_eq!(sandbox.json("host update --yes").expect("already-updated")["changed"], false);

    let requests = registry.state().requests.len();
    sandbox.json("host rollback codex --dry-run").expect("would-roll-back");
    assert_eq!(sandbox.json("host rollback codex --yes").expect("rolled-back")["downgrade"], true);
    assert_eq!((sandbox.state("codex").as_str(), registry.state().requests.len()), ("1.0.0 ready", requests));

    let note = sandbox.json("host update --yes").expect("already-updated")["notes"][0].to_string();
    assert!(note.contains("1.1.0") && note.contains("rolled back"), "{note}");
    sandbox.json("host update codex@1.1.0 --yes").expect("updated");
    for version in ["1.0.0", "1.1.0"] {
        assert_eq!(sandbox.json("host rollback codex --yes").expect("rolled-back")["version"], version);
    }
}

#[test]
fn rollback_passes_over_pins_that_were_never_installed() {
    let (_registry, sandbox) = published("codex", &["1.0.0", "2.0.0", "3.0.0"]);
    for command in
        ["update codex@1.0.0", "pin codex@2.0.0", "pin codex@3.0.0", "prune", "install codex --download"]
    {
        sandbox.json(&format!("host {command} --yes")).ok();
    }
    sandbox.json("host rollback codex --yes").ok();
    assert_eq!(sandbox.state("codex"), "1.0.0 ready");
}

#[test]
fn rollback_refuses_a_damaged_generation_and_names_the_way_back() {
    let (_registry, sandbox) = published("codex", &["1.0.0", "2.0.0"]);
    sandbox.json("host update codex@1.0.0 --yes").ok();
    let old = sandbox.payload("codex");
    sandbox.json("host update codex --yes").ok();
    tamper(&old, || std::fs::write(old.join("extra"), "").unwrap());
    sandbox.json("host rollback codex --yes").refused_for("corrupt", "host update codex@1.0.0");
    assert_eq!(sandbox.state("codex"), "2.0.0 ready");
    sandbox.json("host update codex@1.0.0 --yes").ok();
    assert_eq!(sandbox.state("codex"), "1.0.0 ready");
}

#[test]
fn a_failed_or_interrupted_update_leaves_the_old_version_pinned_and_ready() {
    let (registry, sandbox) = published("codex", &["1.0.0"]);
    sandbox.json("host update codex --yes").ok();
    let new = registry.release("codex", "2.0.0");
    registry.inject([Fault::None, Fault::status(404)]);
    sandbox.json("host update codex --yes").refused_for("package-not-found", &new.url_path());
    for (count, sent) in [(1, rustix::process::Signal::INT), (2, rustix::process::Signal::KILL)] {
        registry.inject([Fault::None, Fault::Stall(10)]);
        let child = sandbox.start("host update codex --yes");
        wait_until("the download", || registry.state().stalled == count);
        signal(&child, sent);
        assert_ne!(Run::wait(child).code, Some(0));
        assert_eq!(sandbox.state("codex"), "1.0.0 ready");
    }
    sandbox.json("host update codex --yes").expect("updated");
}

#[test]
fn an_update_does_not_overwrite_a_pin_that_moved_meanwhile() {
    let (registry, sandbox) = published("codex", &["1.0.0", "2.0.0", "3.0.0"]);
    sandbox.json("host update codex@1.0.0 --yes").ok();
    registry.inject([Fault::None, Fault::Stall(10)]);
    let slow = sandbox.start("host update codex@2.0.0 --yes");
    wait_until("the download", || registry.state().stalled == 1);
    sandbox.json("host update codex@3.0.0 --yes").ok();
    registry.unstall();
    assert_eq!(Run::wait(slow).json()["error"]["code"], "pin-conflict");
    assert_eq!(sandbox.state("codex"), "3.0.0 ready");
}

#[test]
fn ten_updates_leave_two_generations_and_any_that_run() {
    let (registry, sandbox) = published("codex", &[]);
    let (mut lease, versions) =
        (None, || sandbox.names("store").iter().map(|name| name[6..11].to_owned()).collect::<Vec<_>>());
    for minor in 0..10 {
        registry.release("codex", &format!("1.{minor}.0"));
        sandbox.json("host update codex --yes").expect("updated");
        lease = lease.or_else(|| (minor == 2).then(|| hold(&sandbox, "codex")));
    }
    assert_eq!(versions(), ["1.2.0", "1.8.0", "1.9.0"]);
    assert_eq!(sandbox.json("host list").json()["generations"][0]["kept_for"], "a running process");
    drop(lease);
    sandbox.json("host prune").refused_for("consent-required", "codex-1.2.0");
    sandbox.json("host prune --dry-run").expect("would-prune");
    assert_eq!(sandbox.json("host prune --yes").expect("pruned")["deleted"][0]["version"], "1.2.0");
    assert_eq!(versions(), ["1.8.0", "1.9.0"]);
    sandbox.assert_no_debris();
}

#[test]
fn a_folder_filled_on_another_machine_updates_this_one() {
    let ((_registry, online), offline) = (published("codex", &["1.0.0", "2.0.0"]), Sandbox::new());
    let folder = online.root.join("packages");
    for version in ["1.0.0", "2.0.0"] {
        online.json(&format!("host pin codex@{version} --yes")).ok();
        online.json(&format!("host fetch codex --to {}", folder.display())).expect("fetched");
        let install =
            offline.json(&format!("host install codex --package-dir {} --dry-run", folder.display()));
        assert!(
            version == "2.0.0"
                || install.refused("package-not-found").contains("host update codex --package-dir")
        );
        let report =
            offline.json(&format!("host update --package-dir {} --yes", folder.display())).expect("updated");
        assert_eq!((&report["version"], &report["network_attempted"]), (&version.into(), &false.into()));
    }
    offline
        .json(&format!("host update codex@3.0.0 --package-dir {} --yes", folder.display()))
        .refused("lock-missing");
    offline.json("host rollback codex --yes").ok();
    assert_eq!(offline.state("codex"), "1.0.0 ready");

    online
        .json(&format!("host fetch codex --to {} --platform darwin-arm64", folder.display()))
        .expect("fetched");
    assert!(folder.join("openai-codex-2.0.0-darwin-arm64.tgz").exists());
}

#[test]
#[ignore = "needs strace"]
fn no_command_hashes_a_tree_more_often_than_it_must() {
    let sandbox = Sandbox::with_installed(&Release::new("codex", "1.0.0"));
    Release::new("codex", "2.0.0").write_to(&sandbox.root.join("packages"));
    for (command, reads) in [
        ("host update --package-dir ../packages --yes", 0),
        ("host rollback codex --yes", 1),
        ("host install codex --download --yes", 1),
        ("host status", 1),
        ("host remove codex --yes", 0),
    ] {
        let (run, trace) = with_trace(&sandbox, "pread64", command);
        run.ok();
        assert_eq!(trace.matches("data.txt>").count(), reads, "{command}");
    }
}
