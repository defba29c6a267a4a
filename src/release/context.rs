//! What every release command works with, and the checks that they share.

use std::time::Duration;

use super::{Error, Installation, Journal, PAYLOAD_NAME};
use crate::Result;
use crate::config::Flags;
use crate::folders::Folders;
use crate::operation::Mode;
use crate::platform::Platform;
use crate::store::Store;

pub struct Context {
    pub folders: Folders,
    pub platform: Platform,
    pub mode: Mode,
    pub flags: Flags,
    /// For each of the health check's two commands.
    pub health_timeout: Duration,
    /// The user has said that no launched agent runs.
    pub expects_no_agents: bool,
}

impl Context {
    pub fn new(mode: Mode) -> Result<Self> {
        Ok(Self {
            folders: Folders::from_env()?,
            platform: Platform::current(),
            mode,
            flags: Flags::default(),
            health_timeout: super::health::DEFAULT_TIMEOUT,
            expects_no_agents: false,
        })
    }

    pub fn is_dry_run(&self) -> bool {
        self.mode == Mode::DryRun
    }

    pub(super) fn store(&self) -> Result<Option<Store>> {
        Store::open(&self.folders.data)
    }

    pub(super) fn installed(&self) -> Result<(Store, Installation)> {
        let store = self.store()?.ok_or(Error::NotInstalled)?;
        let installation = Installation::read(&store)?.ok_or(Error::NotInstalled)?;
        Ok((store, installation))
    }

    /// With consent given, the check is left to the transaction: without the lock, a live upgrade's
    /// next step could look like tampering, and refusing early saves nobody a question.
    pub(super) fn journal(&self, store: &Store, installed: Option<&Installation>) -> Result<Option<Journal>> {
        match self.mode {
            Mode::Yes => Journal::read(store),
            _ => Journal::read_checked(&self.folders.data, store, installed),
        }
    }

    pub(super) fn check_agents(&self, store: &Store) -> Result<()> {
        if self.expects_no_agents { require_no_agents(store) } else { Ok(()) }
    }
}

/// A launched agent holds the lease of its host's generation.
pub(super) fn require_no_agents(store: &Store) -> Result<()> {
    for name in store.generation_names()? {
        if name.payload() != PAYLOAD_NAME && store.is_in_use(&name)? {
            return Err(Error::AgentRunning { name }.into());
        }
    }
    Ok(())
}
