//! Arguments, streams, statuses, signals, timeouts and users, with and without a supervisor.

use std::ffi::OsStr;
use std::io::Write;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::process::ExitStatusExt;
use std::process::Stdio;
use std::time::{Duration, Instant};

use rustix::process::Signal;

use super::*;
use crate::support::sandbox::{executable, set_mode, signal};
use crate::support::wait_until;

const WAYS: [&str; 2] = ["", "--timeout 10m"];

#[test]
fn arguments_reach_the_program_as_they_are() {
    let sandbox = workspace();
    let words: [&[u8]; 9] = [
        b"$(touch ran)",
        b"; rm -rf .",
        b"*",
        b"",
        b"a  'b' \"c\"",
        b"--json",
        b"--",
        b"\n\\ `id` ~ > x",
        b"\xff\xfe",
    ];
    for flags in WAYS {
        let mut command = sandbox.command(&format!("exec {flags} -- printf %s\\0"));
        let printed = command.args(words.map(OsStr::from_bytes)).output().unwrap().stdout;
        assert_eq!(printed, [words.join(&0), vec![0]].concat());
    }
    assert_eq!(std::fs::read_dir(&sandbox.cwd).unwrap().count(), 1);
}

#[test]
fn output_streams_and_input_arrives() {
    let sandbox = workspace();
    for flags in WAYS {
        let script = "echo first; read reply; echo $reply; echo aside >&2";
        let mut child = shell(&sandbox, flags, script).stdin(Stdio::piped()).spawn().unwrap();
        assert_eq!(first_line(&mut child), "first");
        child.stdin.take().unwrap().write_all(b"second\n").unwrap();
        let run = Run::wait(child).ok();
        assert_eq!((&*run.stdout, &*run.stderr), ("second\n", "aside\n"));
    }
}

#[test]
fn statuses_and_deaths_by_signal_pass_through() {
    let sandbox = workspace();
    for flags in ["", "--timeout 10m", "--json"] {
        assert_eq!(Run::of(&mut shell(&sandbox, flags, "exit 42")).code, Some(42));
        for number in [libc::SIGTERM, libc::SIGINT, libc::SIGKILL, libc::SIGPIPE] {
            // A test runner that was started in the background ignores INT, and so would the program.
            let mut command = sandbox.wrapped(&["env", "--default-signal"], &format!("exec {flags} -- sh"));
            sandbox.write("script", format!("kill -{number} $$"));
            command.stdin(std::fs::File::open(sandbox.cwd.join("script")).unwrap());
            let status = command.output().unwrap().status;
            assert_eq!(status.signal(), Some(number), "{flags}");
        }
        assert_eq!(sandbox.run(&format!("exec {flags} -- no-such-program")).code, Some(127));
        assert_eq!(sandbox.run(&format!("exec {flags} -- .git/HEAD")).code, Some(126));
    }
    let run = Run::of(&mut shell(&sandbox, "--json", "echo '{\"result\":1}'; exit 3"));
    assert_eq!((&run.json()["exit_code"], &*run.stderr), (&3.into(), "{\"result\":1}\n"));
}

#[test]
fn signals_reach_the_program_and_ignored_ones_stay_ignored() {
    let sandbox = workspace();
    for flags in WAYS {
        for sent in [Signal::TERM, Signal::INT, Signal::HUP, Signal::USR1] {
            let script = format!("trap 'exit 7' {}; echo ready; while :; do sleep 0.05; done", sent.as_raw());
            // A test runner may itself have been started with some of them ignored.
            let mut command =
                sandbox.wrapped(&["env", "--default-signal"], &format!("exec {flags} -- sh -c"));
            let mut child = command.arg(script).spawn().unwrap();
            first_line(&mut child);
            signal(&child, sent);
            assert_eq!(Run::wait(child).code, Some(7), "{flags} {sent:?}");
        }
        let mut command = sandbox.wrapped(&["nohup"], &format!("exec {flags} -- sh -c"));
        assert_eq!(Run::of(command.arg("kill -HUP $$; echo alive")).ok().stdout, "alive\n");
    }
}

#[test]
fn a_timeout_ends_the_whole_group() {
    let sandbox = workspace();
    let scripts = [
        "sleep 600 & echo $!; wait",
        "trap '' TERM; sleep 600 & echo $!; wait",
        "(trap '' TERM; exec sleep 600) & echo $!; wait",
        "sleep 600 & echo $!",
        "echo $$; kill -STOP $$",
    ];
    let start = Instant::now();
    let children = scripts.map(|script| unread(&sandbox, "--timeout 3s", script).spawn().unwrap());
    for (script, child) in scripts.iter().zip(children) {
        let run = Run::wait(child);
        assert!(run.code == Some(124) && run.stderr.contains("timed out after 3s"), "{script}: {run:#?}");
        assert!(!run.stdout.is_empty() && !is_running(&run.stdout), "{script}");
        assert!(!script.contains("trap") || start.elapsed() >= Duration::from_secs(5), "KILL came early");
    }
    let report = sandbox.run("exec --json --timeout 0.05 -- sleep 600").json();
    assert_eq!((&report["result"], &report["signal"]), (&"timed-out".into(), &libc::SIGTERM.into()));
}

#[test]
fn killing_the_supervisor_ends_the_program() {
    let sandbox = workspace();
    let mut child = shell(&sandbox, "--timeout 10m", "echo $$; exec sleep 100").spawn().unwrap();
    let pid = first_line(&mut child);
    child.kill().and_then(|()| child.wait()).unwrap();
    wait_until("the program to end", || !is_running(&pid));
}

#[test]
fn bad_flags_and_too_many_arguments_are_refused() {
    let sandbox = workspace();
    for flags in
        ["--timeout 0", "--timeout soon", "--timeout 1e99", "--user me", "--user 4294967295:1", "--net some"]
    {
        sandbox.run(&format!("exec --json {flags} -- true")).refused("usage");
    }
    Run::of(sandbox.command("exec -- true").args(["x"; 4096])).ok();
    Run::of(sandbox.command("exec --json -- true").args(["x"; 4097])).refused("argument-limit");
    Run::of(sandbox.command("exec --json -- true").args(vec!["x".repeat(100_000); 11]))
        .refused("argument-limit");
}

#[test]
#[ignore = "needs root and setpriv"]
fn another_user_keeps_no_group() {
    let sandbox = workspace();
    set_mode(&sandbox.root, 0o755);
    let as_root = |extra: &str, flags: &str| {
        let line = format!("exec {flags} -- grep -E ^(Uid|Gid|Groups|CapEff) /proc/self/status");
        Run::of(&mut sandbox.wrapped(&["setpriv", "--groups=4,6", extra], &line))
    };
    assert!(as_root("--", "").ok().stdout.contains("4 6"));
    for flags in WAYS {
        let status = as_root("--", &format!("{flags} --user 1234:567")).ok().stdout;
        let expected = "Uid: 1234 1234 1234 1234 Gid: 567 567 567 567 Groups: CapEff: 0000000000000000";
        assert_eq!(status.split_whitespace().collect::<Vec<_>>().join(" "), expected);
        let unable = as_root("--bounding-set=-setgid", &format!("{flags} --user 1234:0"));
        assert_eq!((unable.code, &*unable.stdout), (Some(126), ""));
    }
}

#[test]
#[ignore = "needs tmux and bash"]
fn a_supervised_program_shares_the_terminal() {
    let sandbox = workspace();
    let tmux = |words: &[&str]| {
        Run::of(sandbox.program("tmux").arg("-S").arg(sandbox.root.join("tmux")).args(words))
    };
    let keys = |keys: &[&str]| tmux(&[&["send-keys"], keys].concat()).ok();
    let see = |text: &str, times| {
        wait_until(text, || tmux(&["capture-pane", "-p"]).stdout.matches(text).count() >= times)
    };
    sandbox.write("ask", "echo asking; while read line; do echo got-$line; done");
    sandbox.write("wait", "echo waiting; exec sleep 100");
    tmux(&["new-session", "-d", "-x200", "-y100", "timeout -sKILL --foreground 200 bash --norc"]).ok();
    let exec = format!("{} exec --timeout 100s --", executable("mainframe").display());

    keys(&[&format!("{exec} sh ask"), "Enter"]);
    see("asking", 1);
    keys(&["one", "Enter"]);
    see("got-one", 1);
    keys(&["C-z"]);
    see("Stopped", 1);
    keys(&["fg; echo status-$?", "Enter"]);
    // As it was typed, stopped and resumed.
    see("sh ask", 3);
    keys(&["two", "Enter"]);
    see("got-two", 1);
    keys(&["C-d"]);
    see("status-0", 1);

    keys(&[&format!("{exec} sh wait"), "Enter"]);
    see("waiting", 1);
    keys(&["C-z"]);
    see("Stopped", 2);
    keys(&["kill %1; echo sent-$?", "Enter"]);
    see("sent-0", 1);
    keys(&[&format!("{} sh ask & wait $!; echo status-$?", exec.replace("100s", "1s")), "Enter"]);
    see("status-124", 1);
    tmux(&["kill-server"]).ok();
}
