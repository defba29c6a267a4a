//! ptrace and seccomp on x86-64. A request to a thread that has just been killed does nothing.

#![allow(unsafe_code, reason = "neither std nor rustix wraps ptrace, seccomp or a hook before exec")]

use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Command, ExitStatus};

use libc::{c_uint, sock_filter, user_regs_struct};

use super::calls::CALLS;

/// A command that runs this long is taken to hang, and `SIGALRM` ends it.
const HANG_SECONDS: u32 = 120;

/// Makes the command stop at its exec, and afterwards before each of [`CALLS`] and at no other call.
pub fn prepare(command: &mut Command) {
    let mut filter = filter();
    let attach = move || {
        let program = libc::sock_fprog { len: filter.len() as u16, filter: filter.as_mut_ptr() };
        // SAFETY: `program` and the filter outlive the calls, and no other argument is a pointer.
        let failed = unsafe {
            libc::alarm(HANG_SECONDS);
            libc::ptrace(libc::PTRACE_TRACEME, 0, 0usize, 0usize) != 0
                || libc::prctl(libc::PR_SET_NO_NEW_PRIVS, 1usize, 0usize, 0usize, 0usize) != 0
                || libc::prctl(libc::PR_SET_SECCOMP, libc::SECCOMP_MODE_FILTER as usize, &program) != 0
        };
        if failed { Err(std::io::Error::last_os_error()) } else { Ok(()) }
    };
    // SAFETY: the hook only makes system calls; it allocates nothing and takes no lock.
    unsafe { command.pre_exec(attach) };
}

fn filter() -> Vec<sock_filter> {
    let step = |code: u32, k: u32, jf: u8| sock_filter { code: code as u16, jt: 0, jf, k };
    let load = |offset: usize| step(libc::BPF_LD | libc::BPF_W | libc::BPF_ABS, offset as u32, 0);
    let unless = |test: u32, value: u32, skip: u8| step(libc::BPF_JMP | test, value, skip);
    let [stop, pass] = [libc::SECCOMP_RET_TRACE, libc::SECCOMP_RET_ALLOW].map(|k| step(libc::BPF_RET, k, 0));
    let mut filter = vec![load(std::mem::offset_of!(libc::seccomp_data, nr))];
    for call in CALLS {
        let body = match call.condition() {
            Some((argument, bits)) => {
                let offset = std::mem::offset_of!(libc::seccomp_data, args) + 8 * argument;
                vec![load(offset), unless(libc::BPF_JSET, bits, 1), stop, pass]
            }
            None => vec![stop],
        };
        filter.push(unless(libc::BPF_JEQ, call.number as u32, body.len() as u8));
        filter.extend(body);
    }
    filter.push(pass);
    filter
}

pub enum Event {
    BeforeCall,
    AfterCall,
    /// A stop that only tracing causes: a new thread or process, or an exec.
    Housekeeping,
    Signal(i32),
    Ended(ExitStatus),
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Thread(pub i32);

/// The next event of anything that this thread traces. `None` once all of it has ended.
pub fn wait() -> Option<(Thread, Event)> {
    let mut status = 0;
    // SAFETY: `status` is a live integer.
    let id = unsafe { libc::waitpid(-1, &mut status, libc::__WALL | libc::__WNOTHREAD) };
    let event = match (libc::WSTOPSIG(status), status >> 16) {
        _ if id < 0 => return None,
        _ if !libc::WIFSTOPPED(status) => Event::Ended(ExitStatus::from_raw(status)),
        (_, libc::PTRACE_EVENT_SECCOMP) => Event::BeforeCall,
        (signal, _) if signal == libc::SIGTRAP | 0x80 => Event::AfterCall,
        (libc::SIGTRAP | libc::SIGSTOP, _) => Event::Housekeeping,
        (signal, _) => Event::Signal(signal),
    };
    Some((Thread(id), event))
}

impl Thread {
    fn request(self, request: c_uint, value: i32) {
        // SAFETY: this is used only for requests whose data is a number.
        unsafe { libc::ptrace(request, self.0, 0usize, value as usize) };
    }

    /// What it starts is traced too, and all of it dies with the supervisor.
    pub fn follow_descendants(self) {
        let starts = libc::PTRACE_O_TRACECLONE | libc::PTRACE_O_TRACEFORK | libc::PTRACE_O_TRACEVFORK;
        let stops = libc::PTRACE_O_TRACESECCOMP | libc::PTRACE_O_TRACESYSGOOD | libc::PTRACE_O_TRACEEXEC;
        self.request(libc::PTRACE_SETOPTIONS, starts | stops | libc::PTRACE_O_EXITKILL);
    }

    pub fn resume(self, signal: i32) {
        self.request(libc::PTRACE_CONT, signal);
    }

    pub fn finish_call(self) {
        self.request(libc::PTRACE_SYSCALL, 0);
    }

    /// Kills its whole process. A call that it was stopped before is never made.
    pub fn kill(self) {
        // SAFETY: no pointer is passed. An ID is not reused until its tracer has waited for it.
        unsafe { libc::syscall(libc::SYS_tkill, self.0, libc::SIGKILL) };
    }

    pub fn registers(self) -> Option<user_regs_struct> {
        let mut registers = std::mem::MaybeUninit::<user_regs_struct>::uninit();
        // SAFETY: the kernel fills the whole structure when it returns 0.
        unsafe {
            let status = libc::ptrace(libc::PTRACE_GETREGS, self.0, 0usize, registers.as_mut_ptr());
            (status == 0).then(|| registers.assume_init())
        }
    }

    pub fn set_registers(self, registers: &user_regs_struct) {
        // SAFETY: the kernel only reads the structure.
        unsafe { libc::ptrace(libc::PTRACE_SETREGS, self.0, 0usize, std::ptr::from_ref(registers)) };
    }
}
