//! For tests that need root or the system's tools.

use std::io::{Read, Write};
use std::process::Command;

use rustix::fs::{Mode, OFlags};
use rustix::pty::{self, OpenptFlags};

use super::{Run, Sandbox};

const INSIDE: &str = "MAINFRAME_TEST_IN_NAMESPACES";

/// Runs the calling test again in private mount and network namespaces, where loopback is the only
/// interface and `body` runs. Its mounts and processes end with it.
pub fn in_namespaces(body: impl FnOnce()) {
    if std::env::var_os(INSIDE).is_some() {
        shell("ip link set lo up");
        return body();
    }
    let test = std::thread::current().name().unwrap().to_owned();
    let mut unshare = Command::new("unshare");
    unshare
        .args(["--mount", "--net", "--pid", "--fork", "--mount-proc"])
        .arg(std::env::current_exe().unwrap());
    let run = Run::of(unshare.args([&test, "--exact", "--include-ignored"]).env(INSIDE, "1"));
    assert!(run.code == Some(0) && run.stdout.contains("1 passed"), "{}{}", run.stdout, run.stderr);
}

#[track_caller]
pub fn shell(script: &str) -> String {
    Run::of(Command::new("sh").args(["-ec", script])).ok().stdout
}

#[derive(Debug)]
pub struct Usage {
    pub peak_megabytes: u64,
    pub written_megabytes: u64,
}

/// Runs mainframe with `--json`, under GNU time.
pub fn with_usage(sandbox: &Sandbox, line: &str) -> (Run, Usage) {
    let run = Run::of(sandbox.wrapped(&["/usr/bin/time", "-f", "%M %O"], line).arg("--json"));
    let (kibibytes, blocks) = run.stderr.lines().last().unwrap().split_once(' ').unwrap();
    let megabytes = |count: &str, unit: u64| count.parse::<u64>().unwrap() * unit / 1_000_000;
    let usage =
        Usage { peak_megabytes: megabytes(kibibytes, 1024), written_megabytes: megabytes(blocks, 512) };
    (run, usage)
}

/// Runs mainframe with `--json`, and gives the trace of the named system calls.
pub fn with_trace(sandbox: &Sandbox, calls: &str, line: &str) -> (Run, String) {
    let (log, calls) = (sandbox.root.join("trace"), format!("trace={calls}"));
    let strace =
        ["strace", "-fqqy", "-s", "200", "-e", "signal=none", "-e", &calls, "-o", log.to_str().unwrap()];
    let run = Run::of(sandbox.wrapped(&strace, line).arg("--json"));
    (run, std::fs::read_to_string(log).unwrap())
}

/// Answers the command's prompt at a terminal. What the terminal showed is returned as stderr.
pub fn at_terminal(mut command: Command, answer: &str) -> Run {
    let master = pty::openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY).unwrap();
    pty::grantpt(&master).and_then(|()| pty::unlockpt(&master)).unwrap();
    let name = pty::ptsname(&master, Vec::new()).unwrap();
    let terminal =
        || rustix::fs::open(&*name, OFlags::RDWR | OFlags::NOCTTY | OFlags::CLOEXEC, Mode::empty()).unwrap();
    let child = command.stdin(terminal()).stderr(terminal()).spawn().unwrap();
    // It holds the terminal open too.
    drop(command);
    let (mut master, mut shown) = (std::fs::File::from(master), Vec::new());
    writeln!(master, "{answer}").unwrap();
    // Reading ends with an error once the child has closed the terminal.
    let _ = master.read_to_end(&mut shown);
    Run { stderr: String::from_utf8_lossy(&shown).into(), ..Run::wait(child) }
}

/// Ends the process when dropped.
pub struct Server(pub std::process::Child);

impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

impl Server {
    pub fn start(command: &mut Command, port: u16) -> Self {
        let server = Self(command.stdout(std::process::Stdio::null()).spawn().unwrap());
        super::wait_until("the server to listen", || {
            std::net::TcpStream::connect(("127.0.0.1", port)).is_ok()
        });
        server
    }
}
