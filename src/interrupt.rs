//! Ctrl-C and TERM. The handler only sets a flag; loops poll it, so clean-up runs as on any error.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, LazyLock};
use std::time::Duration;

use signal_hook::consts::{SIGINT, SIGTERM};

use crate::{Code, Fault};

/// How long a waiting loop may go without calling [`check`].
pub const POLL: Duration = Duration::from_millis(20);

static RECEIVED: LazyLock<Arc<AtomicUsize>> = LazyLock::new(Arc::default);

#[derive(Clone, Copy, Debug, thiserror::Error)]
#[error("interrupted by {}", if i32::from(*signal) == SIGINT { "Ctrl-C" } else { "SIGTERM" })]
pub struct Interrupted {
    pub signal: u8,
}

impl Fault for Interrupted {
    fn code(&self) -> Code {
        Code::Interrupted
    }

    fn suggestion(&self) -> String {
        "Run the same command again.".into()
    }
}

/// From here on, the signals set the flag instead of ending the process.
pub fn catch() {
    for signal in [SIGINT, SIGTERM] {
        // Without a handler the signal kills us, which every operation survives too.
        let _ = signal_hook::flag::register_usize(signal, Arc::clone(&RECEIVED), signal as usize);
    }
}

pub fn check() -> Result<(), Interrupted> {
    match RECEIVED.load(Ordering::Relaxed) {
        0 => Ok(()),
        signal => Err(Interrupted { signal: signal as u8 }),
    }
}

/// Runs clean-up that a signal received so far must not cut short. That signal counts again afterwards.
pub fn deferred<T>(clean_up: impl FnOnce() -> T) -> T {
    let signal = RECEIVED.swap(0, Ordering::Relaxed);
    let outcome = clean_up();
    RECEIVED.fetch_max(signal, Ordering::Relaxed);
    outcome
}
