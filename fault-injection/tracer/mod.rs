//! Runs a command, stops it before each call that changes the disk, and does as it is told there.

mod calls;
mod kernel;

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::fmt;
use std::os::fd::AsRawFd;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::RwLock;

pub use calls::{Effect, NAMELESS_FILE};
use kernel::{Event, Thread};

use crate::support::Run;
use crate::tree::mask;

/// Taken exclusively to write an executable: a fork meanwhile would keep it open, and so busy.
pub static FORKS: RwLock<()> = RwLock::new(());

/// Names a step across runs. A plain count would not, since threads take turns differently.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Point {
    pub call: &'static str,
    /// From the home folder, with random names masked.
    pub path: String,
    pub occurrence: usize,
}

#[derive(Clone, Debug)]
pub struct Step {
    pub point: Point,
    pub path: PathBuf,
    pub effect: Effect,
    /// Whether the kernel made the call and it worked. `None` if the process died inside it.
    pub worked: Option<bool>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Order {
    Proceed,
    /// SIGKILL for the command and everything that it started.
    Kill,
    /// Skip the call and return this error.
    Fail(i32),
    /// Skip the call and return success.
    Pretend,
    /// Write only the first half of the bytes.
    Halve,
}

pub struct Trace {
    pub steps: Vec<Step>,
    pub run: Run,
    pub was_killed: bool,
}

impl fmt::Display for Point {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {} #{}", self.call, self.path, self.occurrence)
    }
}

struct Supervisor<'a> {
    home: &'a Path,
    stdout: PathBuf,
    steps: Vec<Step>,
    occurrences: HashMap<(&'static str, String), usize>,
    /// The step that each thread is inside.
    inside: BTreeMap<Thread, usize>,
    living: BTreeSet<Thread>,
    was_killed: bool,
}

/// The calling thread must have no other child. Output must fit in a pipe.
#[allow(clippy::zombie_processes, reason = "the supervisor's own loop waits for it")]
pub fn trace(mut command: Command, home: &Path, mut decide: impl FnMut(&Step) -> Order) -> Trace {
    kernel::prepare(&mut command);
    let child = FORKS.read().map(|_forking| command.spawn()).unwrap();
    let child = child.unwrap_or_else(|error| panic!("cannot trace {command:?}: {error}"));
    let (first, stdout) = (Thread(child.id() as i32), child.stdout.unwrap());
    let mut supervisor = Supervisor {
        home,
        stdout: std::fs::read_link(format!("/proc/self/fd/{}", stdout.as_raw_fd())).unwrap(),
        steps: Vec::new(),
        occurrences: HashMap::new(),
        inside: BTreeMap::new(),
        living: BTreeSet::new(),
        was_killed: false,
    };
    let mut code = None;
    while let Some((thread, event)) = kernel::wait() {
        match event {
            Event::Ended(status) => {
                supervisor.living.remove(&thread);
                code = if thread == first { status.code() } else { code };
            }
            _ if supervisor.was_killed => thread.kill(),
            Event::BeforeCall => supervisor.before_call(thread, &mut decide),
            Event::AfterCall => supervisor.after_call(thread),
            Event::Signal(signal) => thread.resume(signal),
            Event::Housekeeping => {
                if supervisor.living.insert(thread) && thread == first {
                    thread.follow_descendants();
                }
                thread.resume(0);
            }
        }
    }
    let (stdout, stderr) = (std::io::read_to_string(stdout), std::io::read_to_string(child.stderr.unwrap()));
    let run = Run { code, stdout: stdout.unwrap(), stderr: stderr.unwrap() };
    Trace { steps: supervisor.steps, run, was_killed: supervisor.was_killed }
}

impl Supervisor<'_> {
    fn before_call(&mut self, thread: Thread, decide: &mut impl FnMut(&Step) -> Order) {
        let Some(mut registers) = thread.registers() else { return };
        let Some(mut step) = self.describe(thread, &registers) else { return thread.resume(0) };
        let order = decide(&step);
        let mut skip = |result: i32| (registers.orig_rax, registers.rax) = (u64::MAX, result as u64);
        match order {
            Order::Proceed => {}
            Order::Kill => self.was_killed = true,
            Order::Fail(error) => skip(-error),
            Order::Pretend => skip(0),
            Order::Halve => registers.rdx = registers.rdx.div_ceil(2),
        }
        if self.was_killed {
            self.living.iter().for_each(|thread| thread.kill());
        } else if let Order::Proceed | Order::Halve = order {
            step.worked = None;
            self.inside.insert(thread, self.steps.len());
            thread.set_registers(&registers);
            thread.finish_call();
        } else {
            thread.set_registers(&registers);
            thread.resume(0);
        }
        self.steps.push(step);
    }

    fn after_call(&mut self, thread: Thread) {
        if let Some(index) = self.inside.remove(&thread) {
            self.steps[index].worked = thread.registers().map(|registers| registers.rax as i64 >= 0);
        }
        thread.resume(0);
    }

    /// `None` for a call on a socket, a device or a pipe other than standard output.
    fn describe(&mut self, thread: Thread, r: &libc::user_regs_struct) -> Option<Step> {
        let call = calls::CALLS.iter().find(|call| call.number as u64 == r.orig_rax)?;
        let (path, mut effect) = call.decode(thread.0, &[r.rdi, r.rsi, r.rdx, r.r10, r.r8, r.r9])?;
        let name = if path == self.stdout {
            effect = Effect::Print;
            "(stdout)".into()
        } else if let Ok(above) = self.home.strip_prefix(&path) {
            format!("./{}", "../".repeat(above.iter().count()))
        } else if let Ok(below) = path.strip_prefix(self.home) {
            mask(&below.to_string_lossy())
        } else {
            let is_on_disk = path.is_absolute() && path.metadata().map_or(true, |found| found.is_file());
            assert!(!is_on_disk, "{} {} is outside the home folder", call.name, path.display());
            return None;
        };
        let occurrence = self.occurrences.entry((call.name, name.clone())).or_default();
        *occurrence += 1;
        let point = Point { call: call.name, path: name, occurrence: *occurrence };
        Some(Step { point, path, effect, worked: Some(false) })
    }
}
