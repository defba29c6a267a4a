//! Background commands.

use rustix::process::{Pid, Signal, kill_process};
use serde_json::Value;

use super::*;
use crate::support::wait_until;

/// Returns only if the job holds none of the caller's pipes.
fn start(sandbox: &Sandbox, flags: &str, script: &str) -> String {
    Run::of(&mut shell(sandbox, &format!("--background {flags}"), script)).ok().stdout.trim().into()
}

fn job(sandbox: &Sandbox, id: &str) -> Value {
    let list = sandbox.json("jobs list").ok().json();
    list["jobs"].as_array().unwrap().iter().find(|job| job["id"] == id).unwrap().clone()
}

fn ended(sandbox: &Sandbox, id: &str) -> Value {
    wait_until("the job's end", || job(sandbox, id)["state"] != "running");
    job(sandbox, id)
}

fn printed(sandbox: &Sandbox, id: &str) -> String {
    let logs = || sandbox.run(&format!("jobs logs {id}")).ok().stdout;
    wait_until("the job's output", || !logs().is_empty());
    logs()
}

#[test]
fn a_job_is_confined_and_keeps_its_output_and_status() {
    let sandbox = workspace();
    assert_eq!(sandbox.run("jobs list").ok().stdout, "there are no jobs\n");
    let script = r"printf 'a\tb\033[2J\n'; echo aside >> /dev/stderr; touch ../x 2>/dev/null || exit 9";
    let id = start(&sandbox, "", script);
    let job = ended(&sandbox, &id);
    assert_eq!(
        (&job["state"], &job["exit_code"], &job["argv"][2]),
        (&"exited".into(), &9.into(), &script.into())
    );
    assert_eq!(printed(&sandbox, &id), "a\tb\\u{1b}[2J\naside\n");
    assert_eq!(sandbox.run(&format!("jobs logs {id} --raw")).stdout, "a\tb\x1b[2J\naside\n");
    assert_eq!(sandbox.json(&format!("jobs logs {id}")).json()["output"], "a\tb\x1b[2J\naside\n");
    sandbox.json(&format!("jobs kill {id}")).expect("already-ended");

    for id in ["0123456789", "..", "../gate", "1"] {
        sandbox.json(&format!("jobs kill {id}")).refused("job-not-found");
    }
    assert_eq!(sandbox.run("exec --background -- no-such-program").code, Some(127));
    assert_eq!(ended(&sandbox, &start(&sandbox, "--timeout 50ms", "sleep 100"))["state"], "timed-out");
}

#[test]
fn long_output_comes_back_whole() {
    let sandbox = workspace();
    let text = "short\n".repeat(200_000) + &"界".repeat(500_000);
    sandbox.write("text", &text);
    let id = start(&sandbox, "", "cat text");
    ended(&sandbox, &id);
    let pieces = sandbox.json(&format!("jobs logs {id}")).lines();
    assert!(pieces.iter().map(|piece| piece["output"].as_str().unwrap()).collect::<String>() == text);
}

#[test]
fn kill_ends_the_whole_group_even_after_its_leader_has_gone() {
    let sandbox = workspace();
    for script in ["trap '' TERM; sleep 100 & echo $!; wait", "sleep 100 & echo $!"] {
        let id = start(&sandbox, "", script);
        let pid = printed(&sandbox, &id);
        assert!(is_running(&pid) && job(&sandbox, &id)["state"] == "running");
        assert_eq!(sandbox.json(&format!("jobs kill {id}")).expect("killed")["state"], "killed");
        assert!(!is_running(&pid));
    }
}

#[test]
fn the_groups_id_stays_taken_while_the_job_can_be_killed() {
    let sandbox = workspace();
    let id = start(&sandbox, "", "sleep 100 & echo $$");
    let leader = printed(&sandbox, &id);
    wait_until("the leader's exit", || !is_running(&leader));
    assert_eq!(job(&sandbox, &id)["state"], "running");
    assert!(std::path::Path::new("/proc").join(leader.trim()).exists(), "its zombie holds the ID");
    sandbox.json(&format!("jobs kill {id}")).expect("killed");
}

#[test]
#[ignore = "needs strace"]
fn kill_itself_signals_no_process() {
    let sandbox = workspace();
    let traced_kill = |id: &str| {
        let strace = ["strace", "-fqq", "-etrace=kill,tkill,tgkill,pidfd_send_signal,rt_sigqueueinfo"];
        let run = Run::of(&mut sandbox.wrapped(&strace, &format!("jobs kill {id} --json")));
        assert_eq!(run.stderr, "");
        run
    };
    traced_kill(&start(&sandbox, "", "sleep 100")).expect("killed");

    let id = start(&sandbox, "", "echo $PPID; exec sleep 100");
    kill_process(Pid::from_raw(printed(&sandbox, &id).trim().parse().unwrap()).unwrap(), Signal::KILL)
        .unwrap();
    assert_eq!(ended(&sandbox, &id)["state"], "lost");
    traced_kill(&id).expect("already-ended");
}

#[test]
fn a_half_deleted_job_does_not_break_the_list_and_is_swept() {
    let sandbox = workspace();
    let id = start(&sandbox, "", "true");
    ended(&sandbox, &id);
    let folder = sandbox.home.join(".local/state/mainframe/jobs").join(&id);
    std::fs::remove_file(folder.join("end")).unwrap();
    assert_eq!(job(&sandbox, &id)["state"], "lost");
    std::fs::File::open(&folder).unwrap().set_modified(std::time::UNIX_EPOCH).unwrap();
    ended(&sandbox, &start(&sandbox, "", "true"));
    assert!(!folder.exists());
}
