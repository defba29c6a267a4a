//! `host rollback`: back to the last other pin that was installed. Offline, with one verification.

use super::pin_move::PinMove;
use super::roots::History;
use super::{Context, Error, Host, Scope};
use crate::Result;
use crate::activity::Activity;
use crate::operation::{Outcome, Step};
use crate::store::{self, State, Store};

pub fn rollback<'a>(
    context: &'a Context,
    host: Host,
    scope: &'a Scope,
    activity: &Activity,
) -> Result<Step<'a>> {
    let mut change = PinMove::start(context, host, scope)?;
    let nothing = || Error::NoPreviousPin { host, lock: scope.lock.clone() };
    let store = context.store()?.ok_or_else(nothing)?;
    let history = History::read(&store, scope, host)?;
    let is_retry = change.is_made() && history.unreported_rollback.as_ref() == Some(&change.to);
    let previous = if is_retry { Some(&change.to) } else { history.previous(Some(&change.from.pin)) };
    change.aim_at(previous.ok_or_else(nothing)?.clone(), activity);

    let (version, name) = (change.to.version.clone(), change.to.target(host, context.platform)?.name);
    let remedy = format!("mainframe host update {host}@{version}{}", scope.flag());
    let generation = match store.hold(&name)? {
        State::Ready(generation) => generation,
        State::Corrupt(problems) => return Err(store::Error::Corrupt { name, problems, remedy }.into()),
        State::Absent => return Err(Error::PreviousGone { host, version, remedy }.into()),
    };
    activity.facts().bundle_id = Some(generation.receipt().bundle_id.clone());
    if is_retry {
        context.settle(scope)?;
        let outcome = change.outcome("already-rolled-back", "already rolled back:");
        return Ok(Step::Done(once_reported(outcome, change, store)));
    }
    Ok(Step::plan(format!("roll back {}", change.describe()), move |activity| {
        if context.is_dry_run() {
            return Ok(change.outcome("would-roll-back", "would roll back"));
        }
        change.commit(&store.lock(activity)?, |history| {
            history.unreported_rollback = Some(change.to.clone());
            if change.is_downgrade() {
                history.rolled_back.insert(change.from.pin.version.clone());
            }
        })?;
        let executable = generation.executable().display().to_string();
        Ok(once_reported(
            change.outcome("rolled-back", "rolled back").with("executable", executable),
            change,
            store,
        ))
    }))
}

/// After the user has been told, another `rollback` is a new request and no longer a retry.
fn once_reported<'a>(mut outcome: Outcome<'a>, change: PinMove<'a>, store: Store) -> Outcome<'a> {
    if change.context.is_dry_run() {
        return outcome;
    }
    outcome.after_report = Some(Box::new(move || {
        // If this fails, the next rollback only says `already-rolled-back` once more.
        let _ = store.lock(&Activity::unobserved()).and_then(|lifecycle| {
            History::update(&lifecycle, change.scope, change.host, |history| {
                if let Some(pin) = history.unreported_rollback.take_if(|pin| *pin == change.to) {
                    history.note_installed(&pin);
                    history.rolled_back.remove(&pin.version);
                }
            })
        });
    }));
    outcome
}
