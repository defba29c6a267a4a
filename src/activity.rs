//! What one operation has done so far. It outlives a failure, so that the report stays true.

use std::sync::{Mutex, MutexGuard, PoisonError};

use serde::Serialize;

use crate::Result;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Mutation {
    #[default]
    Unchanged,
    /// A change was begun and is not known to be durable.
    Uncertain,
    Changed,
}

#[derive(Clone, Debug, Default)]
pub struct Facts {
    pub mutation: Mutation,
    pub network_attempted: bool,
    pub version: Option<String>,
    pub bundle_id: Option<String>,
    pub quarantine_id: Option<String>,
    /// Things that the user should know and that are not errors.
    pub notes: Vec<String>,
}

pub enum Event<'a> {
    /// Another process holds the named resource.
    Waiting(&'a str),
    Transferred {
        bytes: u64,
        total: Option<u64>,
    },
    Retrying {
        cause: &'a str,
        pause: std::time::Duration,
    },
    Unpacking,
    /// Something that the user must see now, in case no report follows.
    Notice(&'a str),
}

pub struct Activity {
    facts: Mutex<Facts>,
    observer: Box<dyn Fn(Event<'_>) + Send + Sync>,
}

impl Activity {
    pub fn new(observer: impl Fn(Event<'_>) + Send + Sync + 'static) -> Self {
        Self { facts: Mutex::default(), observer: Box::new(observer) }
    }

    pub fn unobserved() -> Self {
        Self::new(|_| ())
    }

    pub fn tell(&self, event: Event<'_>) {
        (self.observer)(event);
    }

    pub fn facts(&self) -> MutexGuard<'_, Facts> {
        self.facts.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn note(&self, note: String) {
        self.facts().notes.push(note);
    }

    /// Runs `change`, which must end with its syncs. If it fails, `is_untouched` reads the disk to
    /// tell a change that never happened from one that may not last.
    pub fn commit(
        &self,
        change: impl FnOnce() -> Result<()>,
        is_untouched: impl FnOnce() -> bool,
    ) -> Result<()> {
        let outcome = change();
        let mutation = match outcome {
            Ok(()) => Mutation::Changed,
            Err(_) if is_untouched() => Mutation::Unchanged,
            Err(_) => Mutation::Uncertain,
        };
        let mut facts = self.facts();
        facts.mutation = facts.mutation.max(mutation);
        outcome
    }
}
