//! Watches a program's process group: passes signals on, lends it the terminal, and ends it on time.
//!
//! The leader is reaped last. Until then its ID, which is the group's, cannot go to another process, so no
//! signal from here can reach a stranger.

use std::io::{self, Read};
use std::os::unix::net::UnixStream;
use std::os::unix::process::ExitStatusExt;
use std::process::{Child, Command};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use rustix::process::{self as os, Pid, Signal, WaitId, WaitIdOptions};
use rustix::termios::{tcgetpgrp, tcsetpgrp};
use serde::{Deserialize, Serialize};

use super::process;
use crate::interrupt;

/// From TERM to KILL.
pub const GRACE: Duration = Duration::from_secs(2);
pub const TIMED_OUT: u8 = 124;
/// The longest pause between looks at a group whose leader has gone, which raises no signal.
const LOOK: Duration = Duration::from_millis(200);
const PASSED_ON: [Signal; 10] = [
    Signal::HUP,
    Signal::INT,
    Signal::QUIT,
    Signal::TERM,
    Signal::USR1,
    Signal::USR2,
    Signal::ALARM,
    Signal::WINCH,
    Signal::TSTP,
    Signal::CONT,
];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Cause {
    Exited,
    Signalled,
    TimedOut,
    /// By `jobs kill`.
    Killed,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Ending {
    pub cause: Cause,
    /// As a shell would show it.
    pub exit_code: u8,
    /// The signal that ended the leader.
    pub signal: Option<i32>,
}

impl Cause {
    pub fn name(self) -> &'static str {
        ["exited", "signalled", "timed-out", "killed"][self as usize]
    }
}

pub struct Group {
    leader: Child,
    id: Pid,
    deadline: Option<Instant>,
    /// Gets a byte for each signal.
    wake: UnixStream,
    caught: Vec<(Signal, Arc<AtomicBool>)>,
    /// The terminal, while the group is its foreground.
    lent: Option<std::fs::File>,
    /// The group is stopped until this process is in front, and so has the terminal to lend.
    wants_terminal: bool,
}

pub(super) fn start(command: &mut Command, timeout: Option<Duration>) -> io::Result<Group> {
    let ((wake, waker), mut caught) = (UnixStream::pair()?, Vec::new());
    for signal in PASSED_ON.into_iter().filter(|signal| !process::is_ignored(signal.as_raw())) {
        let flag = Arc::default();
        signal_hook::flag::register(signal.as_raw(), Arc::clone(&flag))?;
        signal_hook::low_level::pipe::register(signal.as_raw(), waker.try_clone()?)?;
        caught.push((signal, flag));
    }
    signal_hook::low_level::pipe::register(libc::SIGCHLD, waker)?;
    let leader = command.spawn()?;
    // Or taking the terminal back would stop this process.
    process::ignore(libc::SIGTTOU);
    let deadline = timeout.and_then(|timeout| Instant::now().checked_add(timeout));
    Ok(Group {
        id: Pid::from_child(&leader),
        leader,
        deadline,
        wake,
        caught,
        lent: None,
        wants_terminal: false,
    })
}

impl Group {
    /// With a timeout or a `stop` question, this waits for the whole group, and otherwise for its leader.
    pub fn wait(mut self, stop: Option<&dyn Fn() -> bool>) -> io::Result<Ending> {
        let (mut imposed, mut pause) = (None, Duration::from_millis(1));
        let is_bounded = self.deadline.is_some() || stop.is_some();
        loop {
            self.pass_signals_on();
            let has_leader = !self.has_leader_exited()?;
            if !(has_leader || is_bounded && process::group_runs(self.id)) {
                break;
            }
            let left = self.deadline.map(|deadline| deadline.saturating_duration_since(Instant::now()));
            let is_late = left == Some(Duration::ZERO);
            if is_late || stop.is_some_and(|is_asked| is_asked()) {
                imposed = Some(if is_late { Cause::TimedOut } else { Cause::Killed });
                self.end()?;
                break;
            }
            if has_leader {
                self.follow_stop()?;
            } else {
                self.take_terminal_back();
                pause = (pause * 2).min(LOOK);
            }
            let look = if has_leader {
                (stop.is_some() || self.wants_terminal).then_some(interrupt::POLL)
            } else {
                Some(pause)
            };
            self.sleep(left.into_iter().chain(look).min())?;
        }
        self.take_terminal_back();
        let status = self.leader.wait()?;
        let signal = status.signal();
        let cause = imposed.unwrap_or(if signal.is_some() { Cause::Signalled } else { Cause::Exited });
        let own = status.code().unwrap_or(128 + signal.unwrap_or_default()) as u8;
        Ok(Ending { cause, exit_code: if cause == Cause::TimedOut { TIMED_OUT } else { own }, signal })
    }

    /// Also to a leader that has left the group.
    fn send(&self, signal: Signal) {
        let _ = os::kill_process_group(self.id, signal);
        if os::getpgid(Some(self.id)).is_ok_and(|group| group != self.id) {
            let _ = os::kill_process(self.id, signal);
        }
    }

    fn has_leader_exited(&self) -> io::Result<bool> {
        let options = WaitIdOptions::EXITED | WaitIdOptions::NOHANG | WaitIdOptions::NOWAIT;
        Ok(os::waitid(WaitId::Pid(self.id), options)?.is_some())
    }

    /// Until a signal comes, or `most` has passed.
    fn sleep(&self, most: Option<Duration>) -> io::Result<()> {
        self.wake.set_read_timeout(most.map(|most| most.max(Duration::from_millis(1))))?;
        let _ = (&self.wake).read(&mut [0; 64]);
        Ok(())
    }

    fn end(&self) -> io::Result<()> {
        for signal in [Signal::TERM, Signal::KILL] {
            self.send(signal);
            // A stopped process acts on TERM only once it runs.
            self.send(Signal::CONT);
            let start = Instant::now();
            while start.elapsed() < GRACE && (!self.has_leader_exited()? || process::group_runs(self.id)) {
                self.sleep(Some(interrupt::POLL))?;
            }
        }
        Ok(())
    }

    /// The group gets the terminal only once it tries to use it, so that until then the rest of a pipeline,
    /// or the script around this process, keeps it. Only Ctrl-Z stops this process too: after any other stop,
    /// the timeout still has to hold.
    fn follow_stop(&mut self) -> io::Result<()> {
        // An error means that the leader has exited since the last look.
        let stopped = os::waitid(WaitId::Pid(self.id), WaitIdOptions::STOPPED | WaitIdOptions::NOHANG);
        match stopped.ok().flatten().and_then(|status| status.stopping_signal()) {
            Some(libc::SIGTTIN | libc::SIGTTOU) => self.wants_terminal = true,
            // The key reached the program alone, so the rest of the shell's job is told now.
            Some(_) if self.take_terminal_back() => os::kill_current_process_group(Signal::TSTP)?,
            _ => {}
        }
        let terminal = self.wants_terminal.then(|| std::fs::File::open("/dev/tty").ok()).flatten();
        if let Some(terminal) = terminal.filter(|terminal| tcgetpgrp(terminal) == Ok(os::getpgrp())) {
            self.lent = tcsetpgrp(&terminal, self.id).is_ok().then_some(terminal);
            self.wants_terminal = false;
            self.send(Signal::CONT);
        }
        Ok(())
    }

    fn pass_signals_on(&self) {
        for (signal, _) in self.caught.iter().filter(|(_, flag)| flag.swap(false, Ordering::SeqCst)) {
            self.send(*signal);
            if *signal == Signal::TSTP {
                process::suspend();
                self.send(Signal::CONT);
            }
        }
    }

    fn take_terminal_back(&mut self) -> bool {
        self.lent.take().is_some_and(|terminal| tcsetpgrp(terminal, os::getpgrp()).is_ok())
    }
}
