//! `host remove` and `host restore`, for the current pin's generation.

use super::install::repair_command;
use super::{Context, Host, Source};
use crate::activity::Activity;
use crate::operation::{Mode, Outcome, Step};
use crate::store::{self, QuarantineId, Restorable, Store};
use crate::{Result, interrupt};

pub fn remove<'a>(context: &'a Context, host: Host, activity: &Activity) -> Result<Step<'a>> {
    let (decided, target) = context.current(host, activity)?;
    let label = format!("{host} {}", decided.pin.version);
    let absent = Outcome::new("already-absent", format!("{label} is not installed ({decided})"));
    let store = match context.store()? {
        Some(store) if store.contains(&target.name)? => store,
        _ => return context.settle(&decided.scope).map(|()| Step::Done(absent)),
    };
    store.check_movable(&target.name)?;
    let summary = format!("move {label} ({decided}) to quarantine");
    Ok(Step::plan(summary.clone(), move |activity| {
        if context.is_dry_run() {
            return Ok(Outcome::new("would-remove", format!("would {summary}")));
        }
        // Chosen first, so that even an interrupted run can say where to look.
        let id = QuarantineId::random();
        activity.facts().quarantine_id = Some(id.to_string());
        let lifecycle = store.lock(activity)?;
        interrupt::check()?;
        if !lifecycle.remove(&target.name, &id)? {
            activity.facts().quarantine_id = None;
            return Ok(absent);
        }
        let mut outcome = Outcome::new("removed", format!("{label} moved to quarantine as {id}"));
        outcome.lines.push(format!("  to undo: mainframe host restore {host} --quarantine-id {id}"));
        Ok(outcome)
    }))
}

pub fn restore<'a>(
    context: &'a Context,
    host: Host,
    id: &'a QuarantineId,
    activity: &Activity,
) -> Result<Step<'a>> {
    activity.facts().quarantine_id = Some(id.to_string());
    let (decided, target) = context.current(host, activity)?;
    let label = format!("{host} {}", decided.pin.version);
    let summary = format!("restore {label} ({decided}) from {id}");
    let store = context.store()?.ok_or(store::Error::SlotNotFound { id: id.clone() })?;
    let restorable = store.find_restorable(id, &target.name)?;
    // With `--yes` the check under the lock comes at once, so this one would only repeat it.
    if let (Restorable::Slot(slot), false) = (&restorable, context.mode == Mode::Yes) {
        activity.facts().bundle_id = Some(Store::authenticate_slot(slot, id, &target.name)?);
    }
    let already = Outcome::new("already-restored", format!("{label} is already restored from {id}"));
    let is_done = matches!(restorable, Restorable::AlreadyRestored);
    if context.is_dry_run() {
        return Ok(Step::Done(if is_done {
            already
        } else {
            Outcome::new("would-restore", format!("would {summary}"))
        }));
    }
    let apply = move |activity: &Activity| {
        let remedy = repair_command(host, &Source::Download);
        let (generation, moved) = store.lock(activity)?.restore(id, &target.name, remedy)?;
        activity.facts().bundle_id = Some(generation.receipt().bundle_id.clone());
        Ok(if moved { Outcome::new("restored", format!("{label} restored from {id}")) } else { already })
    };
    if is_done { apply(activity).map(Step::Done) } else { Ok(Step::plan(summary, apply)) }
}
