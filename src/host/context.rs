//! What every host command works with. The config and the network client load only when used.

use std::path::PathBuf;
use std::sync::{Mutex, OnceLock, PoisonError};

use super::pin::Target;
use super::{Decided, Error, Host, Pins, Scope};
use crate::Result;
use crate::activity::Activity;
use crate::config::{Config, Flags};
use crate::folders::Folders;
use crate::net::Client;
use crate::operation::Mode;
use crate::platform::Platform;
use crate::store::{GenerationName, State, Store};

pub struct Context {
    pub folders: Folders,
    /// Where the search for a project's lock starts. `None` if that folder is gone.
    pub cwd: Option<PathBuf>,
    pub platform: Platform,
    pub mode: Mode,
    flags: Flags,
    config: Lazy<Config>,
    client: Lazy<Client>,
}

/// Made by the first thread that needs it, while the others wait. A failure is not kept.
struct Lazy<T> {
    value: OnceLock<T>,
    making: Mutex<()>,
}

impl<T> Lazy<T> {
    fn new() -> Self {
        Self { value: OnceLock::new(), making: Mutex::new(()) }
    }

    fn get(&self, make: impl FnOnce() -> Result<T>) -> Result<&T> {
        let _one_at_a_time = self.making.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(value) = self.value.get() {
            return Ok(value);
        }
        let value = make()?;
        Ok(self.value.get_or_init(|| value))
    }
}

impl Context {
    pub fn new(mode: Mode, flags: Flags) -> Result<Self> {
        Ok(Self {
            folders: Folders::from_env()?,
            cwd: std::env::current_dir().ok(),
            platform: Platform::current(),
            mode,
            flags,
            config: Lazy::new(),
            client: Lazy::new(),
        })
    }

    pub fn is_dry_run(&self) -> bool {
        self.mode == Mode::DryRun
    }

    pub fn pins(&self) -> Result<Pins> {
        Pins::load(&self.folders, self.cwd.as_deref())
    }

    pub fn scope(&self, project: bool) -> Result<Scope> {
        if !project {
            return Ok(Scope::user(&self.folders));
        }
        Ok(Scope::project(self.cwd.as_deref().ok_or(Error::NoProject)?))
    }

    /// The pin in force here, and what this platform needs of it.
    pub fn current(&self, host: Host, activity: &Activity) -> Result<(Decided, Target)> {
        let decided = self.pins()?.decide(host)?;
        activity.facts().version = Some(decided.pin.version.to_string());
        let target = decided.pin.target(host, self.platform)?;
        Ok((decided, target))
    }

    pub fn store(&self) -> Result<Option<Store>> {
        Store::open(&self.folders.data)
    }

    /// See [`Store::hold`]. Without a store, everything is absent.
    pub fn hold(&self, name: &GenerationName) -> Result<State> {
        self.store()?.map_or(Ok(State::Absent), |store| store.hold(name))
    }

    /// Makes durable what a killed run may have left unsynced. Every `already-...` result needs it.
    pub fn settle(&self, scope: &Scope) -> Result<()> {
        if self.is_dry_run() {
            return Ok(());
        }
        self.store()?.as_ref().map(Store::settle).transpose()?;
        Ok(crate::disk::settle_path(&scope.lock)?)
    }

    pub fn config(&self) -> Result<&Config> {
        self.config.get(|| Config::load(&self.folders, &self.flags))
    }

    pub fn client(&self) -> Result<&Client> {
        let config = self.config()?;
        self.client.get(|| Client::new(config.registry()?, &config.network))
    }
}
