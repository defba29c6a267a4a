//! Runs independent jobs on a few threads.

use std::sync::{Mutex, PoisonError};
use std::thread;

pub fn cores() -> usize {
    thread::available_parallelism().map_or(1, usize::from)
}

/// Applies `job` to every item, on up to `threads` threads, and keeps the order.
pub fn map<T: Send, U: Send>(items: Vec<T>, threads: usize, job: impl Fn(T) -> U + Sync) -> Vec<U> {
    let helpers = threads.min(items.len()).saturating_sub(1);
    let queue = Mutex::new(items.into_iter().enumerate());
    let next = || queue.lock().unwrap_or_else(PoisonError::into_inner).next();
    let work = || std::iter::from_fn(next).map(|(index, item)| (index, job(item))).collect::<Vec<_>>();
    let mut done = thread::scope(|scope| {
        // A thread that cannot start only leaves more for the others.
        let spawned: Vec<_> =
            (0..helpers).filter_map(|_| thread::Builder::new().spawn_scoped(scope, work).ok()).collect();
        let mut done = work();
        done.extend(spawned.into_iter().flat_map(join));
        done
    });
    done.sort_unstable_by_key(|(index, _)| *index);
    done.into_iter().map(|(_, result)| result).collect()
}

pub fn spawn<'scope, T: Send + 'scope>(
    scope: &'scope thread::Scope<'scope, '_>,
    job: impl FnOnce() -> T + Send + 'scope,
) -> Result<thread::ScopedJoinHandle<'scope, T>, NoThread> {
    thread::Builder::new().spawn_scoped(scope, job).map_err(NoThread)
}

pub fn join<T>(handle: thread::ScopedJoinHandle<'_, T>) -> T {
    handle.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}

/// A job on a thread of its own. Dropping this waits for it, so it never outlives a clean-up.
#[derive(Debug)]
pub struct Background<T>(Option<thread::JoinHandle<T>>);

impl<T: Send + 'static> Background<T> {
    pub fn start(job: impl FnOnce() -> T + Send + 'static) -> Result<Self, NoThread> {
        Ok(Self(Some(thread::Builder::new().spawn(job).map_err(NoThread)?)))
    }
}

impl<T> Background<T> {
    pub fn is_idle(&self) -> bool {
        self.0.as_ref().is_none_or(thread::JoinHandle::is_finished)
    }

    /// The job's result, once.
    pub fn wait(&mut self) -> Option<T> {
        Some(self.0.take()?.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
    }
}

impl<T> Default for Background<T> {
    fn default() -> Self {
        Self(None)
    }
}

impl<T> Drop for Background<T> {
    fn drop(&mut self) {
        self.wait();
    }
}

#[derive(Debug, thiserror::Error)]
#[error("the system refused a thread: {0}")]
pub struct NoThread(pub std::io::Error);

impl crate::Fault for NoThread {
    fn code(&self) -> crate::Code {
        crate::Code::Resources
    }

    fn suggestion(&self) -> String {
        "Raise the limits on processes and open files (`ulimit -a`), then try again.".into()
    }
}
