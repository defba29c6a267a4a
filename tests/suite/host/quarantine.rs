//! Remove, restore and prune.

use std::fs;
use std::os::unix::fs::MetadataExt;

use mainframe::disk::{Access, Dir, File};

use crate::support::sandbox::tamper;
use crate::support::{Release, Run, Sandbox, wait_until};

fn remove(sandbox: &Sandbox) -> String {
    sandbox.json("host remove codex --yes").expect("removed")["quarantine_id"].as_str().unwrap().into()
}

fn restore(sandbox: &Sandbox, id: &str) -> Run {
    sandbox.json(&format!("host restore codex --quarantine-id {id} --yes"))
}

/// Holds the current generation as a running agent would.
pub fn hold(sandbox: &Sandbox, host: &str) -> File {
    let lease = File::open(&sandbox.payload(host).with_file_name("lease")).unwrap();
    assert!(lease.try_lease(Access::Shared).unwrap());
    lease
}

#[test]
fn remove_then_restore_keeps_the_inode() {
    let sandbox = Sandbox::with_installed(&Release::new("codex", "1.0.0"));
    let inode = || sandbox.payload("codex").metadata().unwrap().ino();
    let before = inode();
    sandbox.json("host remove codex").refused("consent-required");
    sandbox.json("host remove codex --dry-run").expect("would-remove");
    let id = remove(&sandbox);
    assert_eq!(sandbox.state("codex"), "1.0.0 absent");
    sandbox.json("host remove codex").expect("already-absent");
    let slot = &sandbox.json("host list").json()["quarantine"][0];
    assert!(slot["quarantine_id"] == id && slot["host"] == "codex" && slot["bytes"].as_u64() > Some(64));

    sandbox.json("host prune --yes").expect("already-pruned");
    sandbox.json(&format!("host restore codex --quarantine-id {id} --dry-run")).expect("would-restore");
    assert_eq!(restore(&sandbox, &id).expect("restored")["changed"], true);
    assert_eq!((inode(), sandbox.state("codex").as_str()), (before, "1.0.0 ready"));
    assert_eq!(restore(&sandbox, &id).expect("already-restored")["changed"], false);
}

#[test]
fn a_reinstall_is_not_mistaken_for_a_finished_restore() {
    let release = Release::new("codex", "1.0.0");
    let sandbox = Sandbox::with_installed(&release);
    let id = remove(&sandbox);
    restore(&sandbox, &id).expect("restored");
    remove(&sandbox);
    sandbox.install_offline(&release).expect("installed");
    restore(&sandbox, &id).refused("quarantine-not-found");
}

#[test]
fn restore_refuses_an_occupied_target_a_stale_pin_and_a_damaged_slot() {
    let release = Release::new("codex", "1.0.0");
    let sandbox = Sandbox::with_installed(&release);
    let id = remove(&sandbox);
    sandbox.install_offline(&release).ok();
    restore(&sandbox, &id).refused("target-present");

    // As when a virus scanner takes a file: removal still works, but there is no way back.
    let payload = sandbox.payload("codex");
    tamper(&payload, || fs::remove_file(payload.join("package.json")).unwrap());
    restore(&sandbox, &remove(&sandbox)).refused_for("quarantine-damaged", "missing: payload/package.json");

    sandbox.pin(&Release::new("codex", "2.0.0"));
    restore(&sandbox, &id).refused_for("stale-pin", "codex-1.0.0");
    sandbox.json(&format!("host restore gemini --quarantine-id {id}")).refused("stale-pin");
    assert_eq!(sandbox.names("quarantine").len(), 2);
}

#[test]
fn restore_takes_only_an_exact_id() {
    let sandbox = Sandbox::with_installed(&Release::new("codex", "1.0.0"));
    let id = remove(&sandbox);
    for inexact in [
        "latest",
        "removed.*",
        &id[..25],
        &id[8..],
        &id.to_uppercase(),
        &format!("../quarantine/{id}"),
        &format!("{id}/"),
    ] {
        restore(&sandbox, inexact).refused_for("usage", "18 lowercase hex");
    }
    restore(&sandbox, "removed.000000000000000000").refused("quarantine-not-found");
}

#[test]
fn a_held_generation_is_never_moved() {
    let release = Release::new("codex", "1.0.0");
    let sandbox = Sandbox::with_installed(&release);
    let lease = hold(&sandbox, "codex");
    sandbox.json("host remove codex --yes").refused("in-use");
    let payload = sandbox.payload("codex");
    tamper(&payload, || fs::write(payload.join("extra"), "").unwrap());
    sandbox.json("host install codex --download --repair --yes").refused("in-use");
    drop(lease);
    remove(&sandbox);
}

#[test]
fn a_command_says_when_it_waits_for_the_store() {
    let sandbox = Sandbox::with_installed(&Release::new("codex", "1.0.0"));
    let lock = Dir::open(&sandbox.data()).unwrap().open_writable("lifecycle.lock").unwrap();
    assert!(lock.try_lock(Access::Exclusive).unwrap());
    let log = sandbox.root.join("stderr");
    let waiter = sandbox
        .command("host remove codex --yes --json")
        .stderr(fs::File::create(&log).unwrap())
        .spawn()
        .unwrap();
    wait_until("the notice", || fs::read_to_string(&log).unwrap().contains("waiting for another"));
    assert_eq!(sandbox.state("codex"), "1.0.0 ready");
    drop(lock);
    Run::wait(waiter).expect("removed");
}
