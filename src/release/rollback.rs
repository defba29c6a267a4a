//! `upgrade --rollback`: the steps of an upgrade, offline, towards the previous release.

use super::transaction::Transaction;
use super::{Context, Error, Installation, Link, recover};
use crate::Result;
use crate::activity::Activity;
use crate::operation::{Outcome, Step};
use crate::store::Store;

pub fn rollback<'a>(context: &'a Context, activity: &Activity) -> Result<Step<'a>> {
    recover::before_switch(context, false, activity)?;
    let (store, from) = context.installed()?;
    context.journal(&store, Some(&from))?;
    if from.unreported_rollback {
        from.current.require_intact(&store, from.repair_command())?;
        recover::settle(context, &store, activity)?;
        activity.facts().version = Some(from.current.version.to_string());
        let line = format!("mainframe is already rolled back to {}", from.current.version);
        return Ok(Step::Done(once_reported(
            Outcome::new("already-rolled-back", line),
            context,
            store,
            from,
        )));
    }
    let to = destination(context, &store, &from, activity)?;
    let way = format!("from {} to {}", from.current.version, to.current.version);
    Ok(Step::plan(format!("roll mainframe back {way}"), move |activity| {
        if context.is_dry_run() {
            return Ok(Outcome::new("would-roll-back", format!("would roll mainframe back {way}")));
        }
        let transaction = Transaction::begin(context, &store, activity)?;
        if transaction.recover()?.as_ref() != Some(&from) {
            return Err(Error::Overtaken.into());
        }
        transaction.switch(Some(&from), &destination(context, &store, &from, activity)?, None)?;
        drop(transaction);
        let outcome = Outcome::new("rolled-back", format!("mainframe rolled back {way}"));
        Ok(once_reported(outcome.with("previous_version", &from.current.version), context, store, to))
    }))
}

/// The receipt after the rollback, once both releases have been verified.
fn destination(
    context: &Context,
    store: &Store,
    from: &Installation,
    activity: &Activity,
) -> Result<Installation> {
    let previous = from.previous.clone().ok_or(Error::NoPrevious)?;
    activity.facts().version = Some(previous.version.to_string());
    context.check_agents(store)?;
    Link::recorded(store, &from.bin_dir)?.refuse_foreign()?;
    from.current.require_intact(store, from.repair_command())?;
    let remedy = format!("mainframe upgrade --version {} --allow-downgrade", previous.version);
    activity.facts().bundle_id = Some(previous.require_intact(store, remedy)?.receipt().bundle_id.clone());
    Ok(Installation {
        current: previous,
        previous: Some(from.current.clone()),
        unreported_rollback: true,
        ..from.clone()
    })
}

/// After the user has been told, another `--rollback` is a new request and no longer a retry.
fn once_reported<'a>(
    mut outcome: Outcome<'a>,
    context: &'a Context,
    store: Store,
    told: Installation,
) -> Outcome<'a> {
    if context.is_dry_run() {
        return outcome;
    }
    outcome.after_report = Some(Box::new(move || {
        // If this fails, the next rollback only says `already-rolled-back` once more.
        let _ = Transaction::begin(context, &store, &Activity::unobserved()).and_then(|transaction| {
            if Installation::read(&store)?.as_ref() != Some(&told) {
                return Ok(());
            }
            Installation { unreported_rollback: false, ..told }.write(&transaction.records)
        });
    }));
    outcome
}
