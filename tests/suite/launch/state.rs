//! What a running host holds, and when its files go.

use std::fs::File;
use std::time::{Duration, SystemTime};

use super::stand_in::{self, launch, state};
use crate::support::Run;

#[test]
fn the_host_is_held_while_it_runs_and_not_by_the_children_that_outlive_it() {
    let sandbox = stand_in::with("copilot");
    let mut agent = launch(&sandbox, "copilot", "exec 9<&0; cat <&9 & touch started; wait");
    let mut agent = agent.stdin(std::process::Stdio::piped()).spawn().unwrap();
    let _keeps_the_child_alive = agent.stdin.take();
    crate::support::wait_until("the host to start", || sandbox.cwd.join("started").exists());
    sandbox.json("host remove copilot --yes").refused("in-use");

    stand_in::install(&sandbox, sandbox.user_lock(), "copilot", "900.0.0");
    sandbox.json("host prune --yes").expect("already-pruned");
    assert_eq!(state(&sandbox, "host-caches").len(), 1);

    agent.kill().unwrap();
    agent.wait().unwrap();
    // A second launch ends the first pin's standing as the previous one.
    Run::of(&mut launch(&sandbox, "copilot", "")).ok();
    stand_in::install(&sandbox, sandbox.user_lock(), "copilot", "901.0.0");
    sandbox.json("host prune --dry-run").expect("would-prune");
    assert_eq!(state(&sandbox, "host-caches").len(), 2);
    sandbox.json("host prune --yes").expect("pruned");
    let caches = state(&sandbox, "host-caches");
    assert!(caches.len() == 1 && caches[0].to_str().unwrap().contains("copilot-900.0.0"), "{caches:?}");
}

#[test]
fn old_launch_files_are_swept_unless_their_host_still_runs() {
    let sandbox = stand_in::with("opencode");
    let agent = stand_in::running(&sandbox, "opencode");
    let [running] = state(&sandbox, "launches").try_into().unwrap();
    Run::of(&mut launch(&sandbox, "opencode", "")).ok();
    let old = state(&sandbox, "launches");
    for folder in &old {
        File::open(folder)
            .unwrap()
            .set_modified(SystemTime::now() - Duration::from_secs(8 * 24 * 3600))
            .unwrap();
    }
    Run::of(&mut launch(&sandbox, "opencode", "")).ok();
    assert_eq!(old.iter().filter(|folder| folder.exists()).collect::<Vec<_>>(), [&running]);
    Run::wait(agent);
    sandbox.json("host prune --yes").ok();
    assert!(!running.exists() && state(&sandbox, "launches").len() == 1);
}
