//! Moves one host's pin in one lock. `pin`, `update` and `rollback` all end here.

use super::roots::History;
use super::{Context, Decided, Error, Host, Pin, PinnedBy, Pins, Scope};
use crate::activity::Activity;
use crate::operation::Outcome;
use crate::store::Lifecycle;
use crate::{Result, interrupt};

pub struct PinMove<'a> {
    pub context: &'a Context,
    pub host: Host,
    pub scope: &'a Scope,
    /// The pin in force in this scope when the command began.
    pub from: Decided,
    pub to: Pin,
}

impl<'a> PinMove<'a> {
    /// A move that so far goes nowhere.
    pub fn start(context: &'a Context, host: Host, scope: &'a Scope) -> Result<Self> {
        let from = Pins::of_scope(&context.folders, scope)?.decide(host)?;
        Ok(Self { context, host, scope, to: from.pin.clone(), from })
    }

    pub fn aim_at(&mut self, pin: Pin, activity: &Activity) {
        activity.facts().version = Some(pin.version.to_string());
        let here = self.context.pins().and_then(|pins| pins.decide(self.host)).ok();
        if let Some(here) = here.filter(|here| here.by == PinnedBy::Project && !self.scope.is_project) {
            activity.note(format!(
                "in this project {} applies, {here}; add `--project` to move that",
                here.pin.version
            ));
        }
        self.to = pin;
    }

    /// Whether the scope's own lock already says so.
    pub fn is_made(&self) -> bool {
        self.from.by != PinnedBy::Shipped && self.from.scope == *self.scope && self.from.pin == self.to
    }

    pub fn is_downgrade(&self) -> bool {
        self.from.by != PinnedBy::Shipped && self.to.version < self.from.pin.version
    }

    /// Such as `codex 1.0.0 -> 1.1.0 in /home/me/shop/mainframe.lock`.
    pub fn describe(&self) -> String {
        let (from, to) = (&self.from.pin.version, &self.to.version);
        let from = if from == to || self.from.by == PinnedBy::Shipped {
            String::new()
        } else {
            format!("{from} -> ")
        };
        let remarks = [(self.is_downgrade(), ", a downgrade"), (self.to.unsigned, ", unsigned")];
        let remarks: String =
            remarks.iter().filter(|(applies, _)| *applies).map(|(_, remark)| *remark).collect();
        format!("{} {from}{to} in {}{remarks}", self.host, self.scope.lock.display())
    }

    pub fn outcome(&self, result: &'static str, words: &str) -> Outcome<'a> {
        Outcome::new(result, format!("{words} {}", self.describe()))
            .with("previous_version", &self.from.pin.version)
            .with("downgrade", self.is_downgrade())
            .with("lock", self.scope.lock.display().to_string())
    }

    /// Records the outgoing pin and `remember`'s changes, and only then replaces the lock.
    pub fn commit(&self, lifecycle: &Lifecycle<'_>, remember: impl FnOnce(&mut History)) -> Result<()> {
        let (host, pins) = (self.host, Pins::of_scope(&self.context.folders, self.scope)?);
        if pins.nearest().pins.get(&host) == Some(&self.to) {
            return self.context.settle(self.scope);
        }
        let now = pins.decide(host)?.pin;
        if now != self.from.pin && now != self.to {
            return Err(Error::PinMoved { host, now: now.version }.into());
        }
        let outgoing = now.target(host, self.context.platform).ok();
        let was_installed = outgoing.map_or(Ok(false), |target| lifecycle.store().contains(&target.name))?;
        History::update(lifecycle, self.scope, host, |history| {
            if was_installed {
                history.note_installed(&now);
            }
            history.unreported_rollback = None;
            remember(history);
        })?;
        interrupt::check()?;
        pins.nearest().commit(host, &self.to, self.scope.new_mode(), lifecycle.activity())
    }
}
