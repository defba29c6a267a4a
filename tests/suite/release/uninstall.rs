//! What `uninstall` deletes, and what it keeps.

use std::fs;
use std::os::unix::fs::symlink;

use super::{payload, run};
use crate::support::releases::Packed;
use crate::support::sandbox::{snapshot, tamper};
use crate::support::{Release, Run, Sandbox};

/// Two releases, a host, a quarantined host, a lock and an audit log.
fn lived_in() -> Sandbox {
    let [old, new] = Packed::pair();
    let sandbox = Sandbox::bootstrapped(&old);
    Run::of(&mut sandbox.upgrade(&new)).expect("upgraded");
    let codex = Release::new("codex", "1.0.0");
    sandbox.pin(&codex);
    sandbox.install_offline(&codex).expect("installed");
    sandbox.json("host remove codex --yes").expect("removed");
    sandbox.install_offline(&codex).expect("installed");
    sandbox.write(".local/state/mainframe/gate/audit.jsonl", "{}\n");
    sandbox
}

#[test]
fn programs_go_and_the_users_data_stays() {
    let sandbox = lived_in();
    sandbox.write(sandbox.data().join("notes.txt"), "mine");
    let data = [sandbox.config(), sandbox.home.join(".local/state"), sandbox.data().join("quarantine")];
    let before = data.each_ref().map(|folder| snapshot(folder));
    let report = run(&sandbox, "uninstall --yes").expect("uninstalled");
    assert_eq!(["removed", "kept"].map(|list| report[list].as_array().unwrap().len()), [4, 3], "{report:#}");
    assert_eq!(data.each_ref().map(|folder| snapshot(folder)), before);
    assert_eq!(sandbox.names(""), ["lifecycle.lock", "notes.txt", "quarantine"]);
    assert!(!sandbox.link().is_symlink());

    sandbox.json("uninstall").expect("already-uninstalled");
    Run::of(&mut sandbox.bootstrap(&Packed::small(1))).expect("installed");
    let slot = &sandbox.names("quarantine")[0];
    run(&sandbox, &format!("host restore codex --yes --quarantine-id {slot}")).expect("restored");
}

#[test]
fn purge_leaves_no_file_and_follows_no_link() {
    let sandbox = lived_in();
    let dotfiles = sandbox.root.join("dotfiles");
    fs::rename(sandbox.config(), &dotfiles).unwrap();
    symlink(&dotfiles, sandbox.config()).unwrap();
    run(&sandbox, "uninstall --purge --yes").expect("uninstalled");
    let left: Vec<_> = snapshot(&sandbox.home).into_keys().collect();
    assert_eq!(
        left,
        [".config", ".local", ".local/bin", ".local/share", ".local/state"].map(std::path::Path::new)
    );
    assert!(dotfiles.join("mainframe.lock").exists());
}

#[test]
fn what_no_receipt_lists_is_kept_and_named_and_a_missing_file_stops_nothing() {
    let sandbox = lived_in();
    let (codex, old) = (sandbox.payload("codex"), payload(&sandbox, &Packed::small(1)));
    tamper(&codex, || fs::write(codex.join("plugin.js"), "mine").unwrap());
    tamper(&old.join("bin"), || fs::remove_file(old.join("bin/mainframe")).unwrap());
    fs::remove_file(sandbox.link()).unwrap();
    sandbox.write(sandbox.link(), "someone else's");

    let kept = sandbox.json("uninstall --yes").expect("uninstalled")["kept"].to_string();
    assert!(kept.contains("added: payload/plugin.js") && kept.contains("not mainframe's link"), "{kept}");
    assert_eq!(sandbox.names("store").len(), 1);
    assert!(codex.join("plugin.js").exists() && sandbox.link().is_file());
}
