//! `host pin` and `host update`. An update installs first, so a failure leaves the old pin in force.

use super::install::repair_command;
use super::pin_move::PinMove;
use super::resolve::resolve;
use super::roots::{self, History};
use super::{Context, Error, Host, LockFile, Request, Scope, Source, acquire};
use crate::activity::Activity;
use crate::operation::{Mode, Refusal, Step};
use crate::store::{self, Generation, Lifecycle, Needs, OnDamage, State, Store};
use crate::{Result, interrupt};

pub use super::resolve::Options;

pub fn pin<'a>(
    context: &'a Context,
    request: &Request,
    scope: &'a Scope,
    options: Options,
    activity: &Activity,
) -> Result<Step<'a>> {
    let change = aim(context, request, scope, &Source::Download, options, "pin", activity)?;
    if change.is_made() {
        context.settle(scope)?;
        return Ok(Step::Done(change.outcome("already-pinned", "already pinned:")));
    }
    Ok(Step::plan(format!("pin {}", change.describe()), move |activity| {
        if context.is_dry_run() {
            return Ok(change.outcome("would-pin", "would pin"));
        }
        let store = Store::create(&context.folders.data)?;
        change
            .commit(&store.lock(activity)?, |history| _ = history.rolled_back.remove(&change.to.version))?;
        let mut outcome = change.outcome("pinned", "pinned");
        outcome.lines.push(format!("  to install it: mainframe host install {} --download", change.host));
        Ok(outcome)
    }))
}

/// For an update that was given no host.
pub fn default_hosts(scope: &Scope, source: &Source) -> Result<Vec<Host>> {
    if let Source::Folder(folder) = source {
        return acquire::fetched_lock(folder)?.hosts();
    }
    let lock = LockFile::read(&scope.lock)?;
    if lock.pins.is_empty() && !scope.is_project {
        return Err(Error::NoUserPins { lock: lock.path }.into());
    }
    lock.hosts()
}

pub fn update<'a>(
    context: &'a Context,
    request: &Request,
    scope: &'a Scope,
    source: &'a Source,
    options: Options,
    activity: &Activity,
) -> Result<Step<'a>> {
    let change = aim(context, request, scope, source, options, "update", activity)?;
    let (host, target) = (change.host, change.to.target(change.host, context.platform)?);
    let held = match context.hold(&target.name)? {
        State::Ready(generation) => Some(generation),
        // Damage to the copy in use is for the user to see. A damaged leftover goes to quarantine.
        State::Corrupt(problems) if change.to.is_same_release(&change.from.pin) => {
            let remedy = repair_command(host, source);
            return Err(store::Error::Corrupt { name: target.name, problems, remedy }.into());
        }
        State::Corrupt(_) | State::Absent => None,
    };
    if let Some(generation) = held.as_ref().filter(|_| change.is_made()) {
        activity.facts().bundle_id = Some(generation.receipt().bundle_id.clone());
        // This also finishes an update that was killed after it had replaced the lock.
        if context.mode == Mode::Yes {
            finish(&change, &Store::create(&context.folders.data)?.lock(activity)?, generation)?;
        }
        context.settle(scope)?;
        return Ok(Step::Done(change.outcome("already-updated", "up to date:")));
    }
    if held.is_none() {
        acquire::check_source(host, &target, source)?;
    }
    Ok(Step::plan(format!("update {} ({source})", change.describe()), move |activity| {
        let acquired = match held {
            Some(generation) => Ok(generation),
            None => Err(acquire::stage(context, host, &target, source, activity)?),
        };
        if context.is_dry_run() {
            return Ok(change.outcome("would-update", "would update"));
        }
        let store = Store::create(&context.folders.data)?;
        let lifecycle = store.lock(activity)?;
        interrupt::check()?;
        // The lease keeps a prune away from the new generation until the lock names it.
        let generation = match acquired {
            Ok(held) => store.settle().map(|()| held)?,
            Err(staged) => lifecycle.publish(staged, OnDamage::Replace)?.0,
        };
        change.commit(&lifecycle, |_| ())?;
        finish(&change, &lifecycle, &generation)?;
        Ok(change
            .outcome("updated", "updated")
            .with("executable", generation.executable().display().to_string()))
    }))
}

/// Finds the pin that `request` means, with no request where a lock or a folder already tells.
fn aim<'a>(
    context: &'a Context,
    request: &Request,
    scope: &'a Scope,
    source: &Source,
    options: Options,
    verb: &str,
    activity: &Activity,
) -> Result<PinMove<'a>> {
    let (host, mut change) = (request.host, PinMove::start(context, request.host, scope)?);
    let wanted =
        request.version.as_ref().map_or_else(|| host.to_string(), |version| format!("{host}@{version}"));
    let is_satisfied = change.is_made()
        && request.version.as_ref() == Some(&change.to.version)
        && change.to.integrity.contains_key(&context.platform);
    let pin = match source {
        _ if is_satisfied => change.to.clone(),
        Source::Folder(folder) => {
            let mut lock = acquire::fetched_lock(folder)?;
            let pin = lock
                .pins
                .remove(&host)
                .filter(|pin| request.version.as_ref().is_none_or(|v| *v == pin.version));
            pin.ok_or(Error::NotInFolder { lock: lock.path, wanted })?
        }
        Source::Download if context.mode == Mode::Unattended => {
            let plan = format!("{verb} {wanted} in {}", scope.lock.display());
            return Err(Refusal::ConsentRequired { plan }.into());
        }
        Source::Download => resolve(context, request, scope, &change.from, options, activity)?,
    };
    change.aim_at(pin, activity);
    Ok(change)
}

/// Remembers the new pin as installed, and prunes this host.
fn finish(change: &PinMove<'_>, lifecycle: &Lifecycle<'_>, generation: &Generation) -> Result<()> {
    let activity = lifecycle.activity();
    activity.facts().bundle_id = Some(generation.receipt().bundle_id.clone());
    History::update(lifecycle, change.scope, change.host, |history| {
        history.note_installed(&change.to);
        history.rolled_back.remove(&change.to.version);
    })?;
    let mut needs = Needs::default();
    let gathered = roots::add_needs(&mut needs, &change.context.folders, lifecycle.store(), &[change.host]);
    // It is rooted already. Saying so again keeps the prune from opening the lease that we hold.
    needs.keep(generation.receipt().payload.generation_name(), "just installed");
    if let Err(error) = gathered.and_then(|()| lifecycle.prune(&needs, false)) {
        activity.note(format!("older generations were not pruned: {error}"));
    }
    Ok(())
}
