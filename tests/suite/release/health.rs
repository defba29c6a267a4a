//! Candidates that fail or hang, before the swap and after it.

use rustix::process::Signal;

use super::{AFTER_SWAP, assert_refused, assert_settled_at, run};
use crate::support::releases::{Contents, Packed};
use crate::support::sandbox::{signal, snapshot};
use crate::support::{Run, Sandbox, wait_until};

fn sick(when: &str, symptom: &str) -> Packed {
    Contents::with_prelude(2, &format!("if {when}; then {symptom}; fi")).pack()
}

#[test]
fn a_candidate_that_fails_is_taken_back() {
    let old = Packed::small(1);
    let sandbox = Sandbox::bootstrapped(&old);
    for when in ["true", AFTER_SWAP] {
        for (symptom, cause) in [
            ("echo it broke >&2; exit 3", "it broke"),
            ("kill -SEGV $$", "signal"),
            ("echo mainframe 0.0.7; exit", "0.0.7"),
            ("[ $1 = version ] || exit 1", "doctor --self"),
        ] {
            assert_refused(&sandbox, sandbox.upgrade(&sick(when, symptom)), "health-check", cause);
        }
    }
    let unstartable = Contents::new(2).with("bin/mainframe", "#!/no/such/loader\n").listed().pack();
    assert_refused(&sandbox, sandbox.upgrade(&unstartable), "health-check", "cannot start");
    assert_settled_at(&sandbox, &old);
}

#[test]
fn a_candidate_that_hangs_is_ended_with_its_children_and_taken_back() {
    let sandbox = Sandbox::bootstrapped(&Packed::small(1));
    let silent = r#"sleep 600 & echo $! >"$HOME/../child"; wait"#;
    for (when, symptom) in [("true", "yes"), (AFTER_SWAP, silent)] {
        let mut upgrade = sandbox.upgrade(&sick(when, symptom));
        upgrade.args(["--health-timeout", "2s"]);
        assert_refused(&sandbox, upgrade, "health-check", "did not finish");
    }
    let child = std::fs::read_to_string(sandbox.root.join("child")).unwrap();
    let command_line = || std::fs::read(format!("/proc/{}/cmdline", child.trim())).unwrap_or_default();
    wait_until("the candidate's child to end", || command_line().is_empty());
}

#[test]
fn a_signal_after_the_swap_takes_the_upgrade_back() {
    let sandbox = Sandbox::bootstrapped(&Packed::small(1));
    let before = snapshot(&sandbox.home);
    let upgrade = sandbox.upgrade(&sick(AFTER_SWAP, r#": >"$HOME/../swapped"; sleep 600"#)).spawn().unwrap();
    wait_until("the swap", || sandbox.root.join("swapped").exists());
    signal(&upgrade, Signal::TERM);
    let upgrade = Run::wait(upgrade);
    assert_eq!((upgrade.code, &upgrade.json()["mutation_state"]), (Some(143), &"unchanged".into()));
    assert_eq!(snapshot(&sandbox.home), before);
}

#[test]
fn a_rollback_and_a_first_install_are_checked_too() {
    let sandbox = Sandbox::new();
    let moody = sick(&format!(r#"{AFTER_SWAP} && [ ! -e "$HOME/../well" ]"#), "exit 1");
    Run::of(&mut sandbox.bootstrap(&moody)).refused("health-check");
    assert_eq!([sandbox.names("store"), sandbox.names("release")].concat(), [""; 0]);
    assert!(!sandbox.link().is_symlink());

    sandbox.write("../well", "");
    Run::of(&mut sandbox.bootstrap(&moody)).expect("installed");
    Run::of(&mut sandbox.upgrade(&Packed::small(3))).expect("upgraded");
    std::fs::remove_file(sandbox.root.join("well")).unwrap();
    assert_refused(&sandbox, sandbox.installed("upgrade --rollback --yes"), "health-check", &moody.version);
}

#[test]
fn a_format_that_the_candidate_cannot_read_fails_it_and_a_typo_does_not() {
    let [old, new] = Packed::pair();
    let sandbox = Sandbox::bootstrapped(&old);
    sandbox.write(sandbox.user_lock(), "format = 999\n");
    assert_refused(&sandbox, sandbox.upgrade(&new), "health-check", "format 999");
    for file in ["mainframe.lock", "config.toml", "policy.toml"] {
        sandbox.write(sandbox.config().join(file), "oops");
    }
    run(&sandbox, "doctor --self").ok();
    Run::of(&mut sandbox.upgrade(&new)).expect("upgraded");
}
