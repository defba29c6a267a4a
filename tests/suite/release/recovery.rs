//! What follows a kill, and what a journal can and cannot make recovery do.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::Path;

use serde_json::{Value, json};

use super::{assert_refused, assert_settled_at, deadly, killed_after_swap, payload, releases, run};
use crate::support::releases::Packed;
use crate::support::sandbox::snapshot;
use crate::support::{Run, Sandbox};

fn edit(path: &Path, change: impl FnOnce(&mut Value)) {
    let mut record: Value = serde_json::from_slice(&fs::read(path).unwrap()).unwrap();
    change(&mut record);
    fs::write(path, record.to_string()).unwrap();
}

fn killed_bootstrap(release: &Packed) -> Sandbox {
    let sandbox = Sandbox::new();
    killed_after_swap(&sandbox, sandbox.bootstrap(release));
    assert!(!sandbox.install_receipt().exists());
    sandbox
}

fn killed_upgrade(old: &Packed, new: &Packed) -> Sandbox {
    let sandbox = Sandbox::bootstrapped(old);
    killed_after_swap(&sandbox, sandbox.upgrade(new));
    sandbox
}

#[test]
fn a_killed_bootstrap_resumes_on_the_same_command_and_on_no_other() {
    let release = deadly(1, "");
    let sandbox = killed_bootstrap(&release);
    assert_refused(&sandbox, sandbox.bootstrap(&Packed::small(1)), "journal-pending", "--recover");
    assert_refused(&sandbox, sandbox.bootstrap(&Packed::small(2)), "journal-pending", &release.version);
    // What a script that was itself killed leaves behind. No process has this ID.
    sandbox.write(sandbox.data().join("release/download.2147483647/mainframe"), "");
    Run::of(&mut sandbox.bootstrap(&release)).expect("installed");
    assert_settled_at(&sandbox, &release);
}

#[test]
fn recovery_finishes_a_first_install_that_has_its_link_and_takes_back_one_that_has_not() {
    let release = deadly(1, "");
    let sandbox = killed_bootstrap(&release);
    run(&sandbox, "upgrade --recover --yes").expect("recovered");
    assert_settled_at(&sandbox, &release);

    let sandbox = killed_bootstrap(&release);
    Run::of(&mut sandbox.upgrade(&Packed::small(2))).expect("upgraded");

    let sandbox = killed_bootstrap(&release);
    fs::remove_file(sandbox.link()).unwrap();
    sandbox.json("upgrade --recover --yes").expect("recovered");
    assert_eq!([sandbox.names("store"), sandbox.names("release")].concat(), [""; 0]);
}

#[test]
fn a_link_or_root_that_was_replaced_meanwhile_is_refused_even_if_it_leads_to_the_same_place() {
    let release = deadly(1, "");
    let replacements: [fn(&Sandbox); 3] = [
        |sandbox| {
            let target = sandbox.link().read_link().unwrap();
            fs::remove_file(sandbox.link()).unwrap();
            symlink(target, sandbox.link()).unwrap();
        },
        |sandbox| {
            fs::rename(sandbox.data(), sandbox.root.join("moved")).unwrap();
            Run::of(sandbox.program("cp").arg("-Rp").arg(sandbox.root.join("moved")).arg(sandbox.data()))
                .ok();
        },
        |sandbox| {
            fs::rename(sandbox.data(), sandbox.home.join(".local/share/moved")).unwrap();
            symlink("moved", sandbox.data()).unwrap();
        },
    ];
    for replace in replacements {
        let sandbox = killed_bootstrap(&release);
        replace(&sandbox);
        assert_refused(&sandbox, sandbox.bootstrap(&release), "path-replaced", "/.local/");
        assert_refused(
            &sandbox,
            sandbox.command("upgrade --recover --yes --json"),
            "path-replaced",
            "journal.json",
        );
        fs::remove_file(sandbox.journal()).unwrap();
        Run::of(&mut sandbox.bootstrap(&release)).expect("installed");
    }
}

#[test]
fn the_previous_executable_recovers_when_the_new_one_cannot_start() {
    let (old, new) = (Packed::small(1), deadly(2, "exit 127"));
    let sandbox = Sandbox::bootstrapped(&old);
    let printed = killed_after_swap(&sandbox, sandbox.upgrade(&new)).stderr;
    assert_eq!(run(&sandbox, "version").code, Some(127));

    let (_, command) = printed.split_once("run: ").unwrap();
    Run::of(sandbox.program("sh").args(["-c", command])).ok();
    assert_settled_at(&sandbox, &old);
    assert_eq!(releases(&sandbox), [&*old.version]);

    killed_after_swap(&sandbox, sandbox.upgrade(&new));
    Run::of(&mut sandbox.bootstrap(&old)).expect("already-installed");
    assert_settled_at(&sandbox, &old);
}

#[test]
fn a_journal_fails_monitoring_until_the_next_changing_command_recovers() {
    let (old, new) = (Packed::small(1), deadly(2, ""));
    let sandbox = killed_upgrade(&old, &new);
    let before = snapshot(&sandbox.home);
    assert_eq!(run(&sandbox, "host status --check").code, Some(1));
    assert!(run(&sandbox, "doctor").stdout.contains("upgrade --recover --yes"));
    run(&sandbox, "host status").ok();
    run(&sandbox, "host prune --dry-run").expect("already-pruned");
    run(&sandbox, "upgrade --recover --dry-run").expect("would-recover");
    run(&sandbox, "upgrade --recover").refused("consent-required");
    assert_eq!(snapshot(&sandbox.home), before);

    assert!(run(&sandbox, "host prune --yes").ok().stderr.contains("recovered"));
    assert_settled_at(&sandbox, &old);
    run(&sandbox, "host status --check").ok();
}

#[test]
fn repeating_a_killed_upgrade_or_rollback_reaches_its_goal_and_never_toggles() {
    let (old, new) = (deadly(1, ""), deadly(2, ""));
    let sandbox = killed_upgrade(&old, &new);
    Run::of(&mut sandbox.upgrade(&new)).expect("upgraded");
    killed_after_swap(&sandbox, sandbox.installed("upgrade --rollback --yes"));
    run(&sandbox, "upgrade --rollback --yes").expect("rolled-back");
    assert_settled_at(&sandbox, &old);

    // As after a kill between the commit and the report.
    edit(&sandbox.install_receipt(), |receipt| receipt["unreported_rollback"] = true.into());
    assert_eq!(run(&sandbox, "upgrade --rollback --yes").expect("already-rolled-back")["changed"], false);
    assert_settled_at(&sandbox, &old);
    run(&sandbox, "upgrade --rollback --yes").expect("rolled-back");
    assert_settled_at(&sandbox, &new);
}

/// The JSON pointer of every value that holds no other.
fn leaves(value: &Value, at: &str) -> Vec<String> {
    match value.as_object() {
        Some(fields) => {
            fields.iter().flat_map(|(name, inner)| leaves(inner, &format!("{at}/{name}"))).collect()
        }
        None => vec![at.into()],
    }
}

#[test]
fn no_edit_of_a_journal_aims_recovery_outside_the_store() {
    let (old, new) = (Packed::small(1), deadly(2, ""));
    let sandbox = killed_upgrade(&old, &new);
    let (outside, pointer) = (sandbox.root.join("outside"), sandbox.data().join("release/current"));
    sandbox.write(outside.join("mainframe"), "precious");
    let (before, swapped) = (snapshot(&outside), pointer.read_link().unwrap());
    let journal: Value = serde_json::from_slice(&fs::read(sandbox.journal()).unwrap()).unwrap();
    let previous = payload(&sandbox, &old).join("bin/mainframe");

    let mut refusals = 0;
    for field in leaves(&journal, "") {
        for value in [json!(outside), json!("../../../../outside")] {
            sandbox.write(sandbox.journal(), journal.to_string());
            edit(&sandbox.journal(), |journal| *journal.pointer_mut(&field).unwrap() = value);
            fs::remove_file(&pointer).unwrap();
            symlink(&swapped, &pointer).unwrap();
            let recovery = sandbox.json("upgrade --recover --yes");
            if recovery.code == Some(0) {
                assert_eq!(sandbox.link().canonicalize().unwrap(), previous, "{field}");
            } else {
                recovery.refused_for("journal-invalid", "journal.json");
                assert_eq!(pointer.read_link().unwrap(), swapped, "{field}");
                refusals += 1;
            }
            assert_eq!(snapshot(&outside), before, "{field}");
        }
    }
    assert!(refusals > 40, "{refusals}");

    sandbox.write(sandbox.journal(), r#"{"format": 2}"#);
    sandbox.json("upgrade --recover --yes").refused("format-newer");
    fs::remove_file(sandbox.journal()).unwrap();
    sandbox.json("upgrade --recover --yes").ok();
    assert_settled_at(&sandbox, &old);
}

#[test]
fn the_edited_journal_of_a_first_install_neither_makes_nor_deletes_a_file_elsewhere() {
    for occupant in ["other", "mainframe", ".mainframe.new"] {
        let sandbox = killed_bootstrap(&deadly(1, ""));
        let outside = sandbox.root.join("outside");
        sandbox.write(outside.join(occupant), "precious");
        let before = snapshot(&outside);
        let identity = mainframe::disk::Dir::open(&outside).unwrap().identity(occupant).unwrap();
        edit(&sandbox.journal(), |journal| {
            (journal["to"]["bin_dir"], journal["link"]) = (json!(outside), json!(identity));
        });
        sandbox.json("upgrade --recover --yes").expect("recovered");
        assert_eq!(snapshot(&outside), before);
    }
}
