//! Kernel locks. They end with the file or the process, so a crash leaves none behind.

use std::time::{Duration, Instant};

use rustix::fs::{self, FlockOperation};
use rustix::io::{Errno, FdFlags};

use super::{Dir, Error, File, Result};
use crate::interrupt;

/// Shorter waits are ordinary, and not worth a message.
const PATIENCE: Duration = Duration::from_millis(300);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    Shared,
    Exclusive,
}

impl Access {
    fn without_waiting(self) -> FlockOperation {
        match self {
            Self::Shared => FlockOperation::NonBlockingLockShared,
            Self::Exclusive => FlockOperation::NonBlockingLockExclusive,
        }
    }
}

impl File {
    /// A `flock`: it belongs to this open file, so it also keeps this process's threads apart.
    pub fn try_lock(&self, access: Access) -> Result<bool> {
        taken(fs::flock(self, access.without_waiting()), self.path())
    }

    /// An `fcntl` lock: it belongs to the process, survives exec and is not passed to children.
    /// Closing any descriptor of the same file ends it, so a holder must not open the file again.
    pub fn try_lease(&self, access: Access) -> Result<bool> {
        taken(fs::fcntl_lock(self, access.without_waiting()), self.path())
    }

    /// Whether another process has a lease on the file. Takes none itself.
    pub fn is_leased(&self) -> Result<bool> {
        let exclusive = rustix::process::FlockType::WriteLock.into();
        Ok(rustix::process::fcntl_getlk(self, &exclusive)
            .map_err(|cause| self.failed("lock", cause))?
            .is_some())
    }

    /// Keeps the descriptor, and so its lease, open in the program that this process becomes.
    pub fn keep_across_exec(&self) -> Result<()> {
        rustix::io::fcntl_setfd(self, FdFlags::empty()).map_err(|cause| self.failed("keep open", cause))
    }
}

impl Dir {
    /// As [`File::try_lock`], for a folder in which no lock file should be left.
    pub fn try_lock(&self, access: Access) -> Result<bool> {
        taken(fs::flock(&self.fd, access.without_waiting()), self.path())
    }
}

fn taken(attempt: rustix::io::Result<()>, path: &std::path::Path) -> Result<bool> {
    match attempt {
        Ok(()) => Ok(true),
        Err(Errno::AGAIN | Errno::ACCESS) => Ok(false),
        Err(cause) => Err(Error::io("lock", path, cause)),
    }
}

/// Repeats `attempt` until it succeeds, and calls `on_wait` once if that takes a while.
/// It polls, because a blocking lock call would be restarted after Ctrl-C.
pub fn wait_for(mut attempt: impl FnMut() -> Result<bool>, on_wait: impl FnOnce()) -> Result<()> {
    let (start, mut pause, mut on_wait) = (Instant::now(), Duration::from_micros(100), Some(on_wait));
    while !attempt()? {
        interrupt::check()?;
        if let Some(say) = on_wait.take_if(|_| start.elapsed() > PATIENCE) {
            say();
        }
        std::thread::sleep(pause);
        pause = (pause * 2).min(interrupt::POLL);
    }
    Ok(())
}
