//! The process calls that have no safe wrapper, or that differ between Linux and macOS.

#![allow(unsafe_code, reason = "std and rustix have no safe form of these calls")]

use std::io;
use std::os::unix::process::CommandExt;
use std::process::Command;

use rustix::process::Pid;

#[derive(Clone, Copy, Debug)]
pub struct User {
    uid: u32,
    gid: u32,
}

impl std::str::FromStr for User {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        // The highest number means "leave it as it is" to the kernel.
        let id = |text: &str| text.parse().ok().filter(|id| *id != u32::MAX);
        let ids = text.split_once(':').and_then(|(uid, gid)| id(uid).zip(id(gid)));
        ids.map(|(uid, gid)| Self { uid, gid }).ok_or("it takes two numbers, such as 1000:1000")
    }
}

/// Not [`CommandExt::uid`], which carries on when the groups cannot be dropped.
pub fn run_as(command: &mut Command, User { uid, gid }: User) {
    let drop_privileges = move || {
        // SAFETY: the only pointer is null, with a length of zero.
        let is_done = unsafe {
            libc::setgroups(0, std::ptr::null()) == 0 && libc::setgid(gid) == 0 && libc::setuid(uid) == 0
        };
        if is_done { Ok(()) } else { Err(io::Error::last_os_error()) }
    };
    // SAFETY: the closure makes system calls only, and neither allocates nor locks.
    unsafe { command.pre_exec(drop_privileges) };
}

/// So that killing the supervisor does not leave the program running with no timeout.
/// A change of user clears this, so it comes after [`run_as`].
#[cfg(target_os = "linux")]
pub fn end_with_parent(command: &mut Command) {
    use rustix::process::{Signal, set_parent_process_death_signal};
    // SAFETY: the closure makes one system call, and neither allocates nor locks.
    unsafe { command.pre_exec(|| Ok(set_parent_process_death_signal(Some(Signal::KILL))?)) };
}

#[cfg(not(target_os = "linux"))]
pub fn end_with_parent(_: &mut Command) {}

/// Whether the caller had the signal ignored, as `nohup` does. A handler would undo that for the program.
pub fn is_ignored(signal: i32) -> bool {
    // SAFETY: all zeros are a valid `sigaction`, and with no new action the call only fills it in.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal, std::ptr::null(), &mut action) == 0 && action.sa_sigaction == libc::SIG_IGN
    }
}

pub fn ignore(signal: i32) {
    // SAFETY: no handler is installed.
    unsafe { libc::signal(signal, libc::SIG_IGN) };
}

/// Stops as Ctrl-Z would with no handler. Where no shell could resume this process, the kernel declines.
pub fn suspend() {
    // SAFETY: all zeros are a valid `sigaction` and mean the default one. The handler is put back as it was.
    unsafe {
        let mut handler: libc::sigaction = std::mem::zeroed();
        libc::sigaction(libc::SIGTSTP, &std::mem::zeroed(), &mut handler);
        libc::raise(libc::SIGTSTP);
        libc::sigaction(libc::SIGTSTP, &handler, std::ptr::null_mut());
    }
}

/// Ends this process as the program ended, so that a shell sees the same. Returns if the signal is blocked.
pub fn die_by(signal: i32) {
    use rustix::process::{Resource, Rlimit, setrlimit};
    // The program's core dump is the one that matters.
    let _ = setrlimit(Resource::Core, Rlimit { current: Some(0), maximum: Some(0) });
    // SAFETY: no handler is installed, and no pointer is passed.
    unsafe {
        libc::signal(signal, libc::SIG_DFL);
        libc::raise(signal);
    }
}

/// Whether anything in the group still runs. A signal to it would also count its leader's zombie.
#[cfg(target_os = "linux")]
pub fn group_runs(group: Pid) -> bool {
    let runs = |id: i32| {
        // SAFETY: no pointer is passed. rustix's wrapper cannot return the kernel threads' group, 0.
        let is_member = unsafe { libc::getpgid(id) } == group.as_raw_pid();
        is_member
            && std::fs::read(format!("/proc/{id}/stat")).is_ok_and(|stat| {
                !stat.rsplit(|&byte| byte == b')').next().is_some_and(|rest| rest.starts_with(b" Z"))
            })
    };
    // A member may start another and exit while the list is read, so an empty look is repeated.
    let look = || {
        let names = std::fs::read_dir("/proc").into_iter().flatten().flatten();
        names.filter_map(|entry| entry.file_name().to_str()?.parse().ok()).any(runs)
    };
    look() || look()
}

#[cfg(not(target_os = "linux"))]
pub fn group_runs(group: Pid) -> bool {
    rustix::process::test_kill_process_group(group).is_ok()
}
