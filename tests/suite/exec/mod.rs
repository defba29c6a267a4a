mod bounds;
mod jobs;
mod policy;
mod running;
mod syscalls;

use std::io::{BufRead, BufReader};
use std::process::{Child, Command};

use crate::support::{Run, Sandbox};

/// A sandbox whose working folder is a real repository.
fn workspace() -> Sandbox {
    in_repository(Sandbox::new())
}

fn in_repository(mut sandbox: Sandbox) -> Sandbox {
    sandbox.cwd = sandbox.root.join("project");
    std::fs::create_dir(&sandbox.cwd).unwrap();
    sandbox.write(sandbox.home.join(".gitconfig"), "[user]\nname = Test\nemail = test@example.invalid\n");
    Run::of(sandbox.program("git").args(["init", "-q"])).ok();
    sandbox
}

fn set_policy(sandbox: &Sandbox, text: &str) {
    sandbox.write(sandbox.config().join("policy.toml"), text);
}

/// `exec` of a script that the gate cannot read, as it comes on stdin.
fn unread(sandbox: &Sandbox, flags: &str, script: &str) -> Command {
    let path = tempfile::NamedTempFile::new_in(&sandbox.root).unwrap().keep().unwrap().1;
    std::fs::write(&path, script).unwrap();
    let mut command = sandbox.command(&format!("exec {flags} -- sh"));
    command.stdin(std::fs::File::open(path).unwrap());
    command
}

fn shell(sandbox: &Sandbox, flags: &str, script: &str) -> Command {
    let mut command = sandbox.command(&format!("exec {flags} -- sh -c"));
    command.arg(script);
    command
}

fn first_line(child: &mut Child) -> String {
    let mut line = String::new();
    BufReader::with_capacity(1, child.stdout.as_mut().unwrap()).read_line(&mut line).unwrap();
    line.trim().into()
}

/// A zombie does not count: nothing may be there to reap it.
fn is_running(pid: &str) -> bool {
    std::fs::read_to_string(format!("/proc/{}/stat", pid.trim())).is_ok_and(|stat| !stat.contains(") Z"))
}
