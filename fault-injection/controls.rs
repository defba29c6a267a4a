//! Shows that the checks can fail, by giving them what they exist to catch.

use serde_json::json;

use crate::oracle::layout::{JOURNAL, Role, role};
use crate::oracle::{Claim, Side, Unsynced, Verdict};
use crate::rig::{Rig, scratch};
use crate::scenarios::named;
use crate::sweeps::power::cut_everywhere;
use crate::tracer::{Effect, Order};
use crate::tree::{Content, Tree};
use crate::volume::{EXT4, XFS};

const INSTALL: &str = "install from a folder";
const UPDATE: &str = "update from a folder, with its prune";

#[track_caller]
fn assert_caught<T>(verdict: Verdict<T>, words: &str) {
    let broken = verdict.err().unwrap_or_else(|| panic!("not caught: {words}"));
    assert!(broken.contains(words), "no `{words}` in: {broken}");
}

/// A scenario with its old and its new home folder.
fn both_sides(name: &str) -> (Rig, Tree, Tree) {
    let rig = Rig::new(named(name), &scratch());
    let new = Tree::read(rig.home());
    let old = rig.reset().tree;
    assert_eq!([&old, &new].map(|tree| rig.oracle.side(tree)), [Ok(Side::Old), Ok(Side::New)]);
    (rig, old, new)
}

#[test]
fn the_oracle_refuses_a_half_written_tree() {
    let (rig, _, new) = both_sides(INSTALL);
    let shown = |tree: &Tree| {
        tree.write(rig.home());
        rig.oracle.side(&Tree::read(rig.home()))
    };
    assert_eq!(shown(&new), Ok(Side::New));
    let files: Vec<_> =
        new.0.keys().filter(|path| role(path) == Role::Inside && new.file(path).is_some()).collect();
    assert_eq!(files.len(), 5);
    for path in files {
        let [mut missing, mut short, mut loose] = [(); 3].map(|()| new.clone());
        let bytes = new.file(path).unwrap();
        missing.0.remove(path);
        short.0.get_mut(path).unwrap().content = Content::File(bytes[..bytes.len() / 2].into());
        loose.0.get_mut(path).unwrap().mode = 0o700;
        for tree in [missing, loose].into_iter().chain((!bytes.is_empty()).then_some(short)) {
            assert_caught(shown(&tree), "neither old nor new");
        }
    }
}

#[test]
fn the_oracle_refuses_a_pin_without_its_generation() {
    let (rig, old, new) = both_sides(UPDATE);
    let lock = ".config/mainframe/mainframe.lock";
    for (mut tree, other) in [(old.clone(), &new), (new.clone(), &old)] {
        tree.0.insert(lock.into(), other.0[lock].clone());
        assert_caught(rig.oracle.side(&tree), "mixed");
    }
}

#[test]
fn the_oracle_refuses_a_false_report() {
    let (rig, old, new) = both_sides(INSTALL);
    let changed = json!({ "mutation_state": "changed", "changed": true });
    let unchanged = json!({ "mutation_state": "unchanged", "changed": false });
    assert_caught(rig.oracle.judge(&old, &Claim::Success(changed.clone()), &old), "the state is old");
    assert_caught(rig.oracle.judge(&old, &Claim::Failure(changed), &old), "but the report is");
    assert_caught(rig.oracle.judge(&old, &Claim::Failure(unchanged), &new), "but the report is");
}

#[test]
fn the_oracle_refuses_a_leak_and_a_loss() {
    let (rig, _, new) = both_sides(INSTALL);
    assert_eq!(rig.oracle.finished(&new), Ok(()));
    let [mut leaked, mut lost] = [new.clone(), new];
    let record = lost.0.remove(".local/share/mainframe/roots/user.json").unwrap();
    leaked.0.insert(".local/share/mainframe/staging/left".into(), record);
    assert_caught(rig.oracle.finished(&leaked), "staging/left");
    assert_caught(rig.oracle.finished(&lost), "user.json");
}

#[test]
fn the_trace_check_notices_any_one_file_or_folder_that_is_never_synced() {
    let rig = Rig::new(named(UPDATE), &scratch());
    for never in ["lib/data.txt", "/payload", "receipt.json", "/generation", "/store", ".lock.new", "/roots"]
    {
        let verdict = rig.reset().run(|step| match step.effect {
            Effect::Sync if step.point.path.ends_with(never) => Order::Pretend,
            _ => Order::Proceed,
        });
        assert_caught(verdict, "not synced before");
    }
}

#[test]
fn the_trace_check_refuses_changed_for_what_is_only_uncertain() {
    let rig = Rig::new(named("remove"), &scratch());
    rig.reset();
    let trace =
        rig.run(|step| if step.effect == Effect::Sync { Order::Fail(libc::EIO) } else { Order::Proceed });
    let follow = |claim| Unsynced::none(rig.home(), rig.scenario.commit).follow(&trace.steps, &claim);
    assert_eq!(follow(Claim::of(&trace.run)), Ok(()));
    assert_caught(follow(Claim::Failure(json!({ "changed": true }))), "not synced before");
}

#[test]
fn the_oracle_refuses_a_command_that_strays_from_its_receipt_without_a_journal() {
    let (rig, old, _) = both_sides("recovery by upgrade --recover");
    let [mut unjournaled, mut dangling] = [old.clone(), old];
    unjournaled.0.remove(JOURNAL);
    assert_caught(rig.oracle.side(&unjournaled), "the receipt says");
    dangling.0.retain(|path, _| !path.contains("/store/mainframe-2"));
    assert_caught(rig.oracle.side(&dangling), "leads nowhere");
}

#[test]
#[ignore = "needs root, loop devices and mkfs.xfs"]
fn without_syncs_the_power_cut_test_fails() {
    for format in [EXT4, XFS] {
        let failures = cut_everywhere(named("restore"), format, Order::Pretend).failures;
        for kind in ["cuts, at the end", "cuts after a kill and a retry"] {
            let is_lost =
                |failure: &String| failure.starts_with(kind) && failure.contains("the state is old");
            assert!(failures.iter().any(is_lost), "{}, {kind}: {failures:#?}", format.name);
        }
    }
}
