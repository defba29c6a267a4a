//! `host install`: makes the current pin's generation ready.

use super::pin::Target;
use super::roots::History;
use super::{Context, Decided, Host, LockFile, PinnedBy, Source, acquire};
use crate::activity::Activity;
use crate::operation::{Outcome, Step};
use crate::store::{self, Generation, Lifecycle, OnDamage, Publication, State, Store};
use crate::text::shell_word;
use crate::{Code, Result, disk, interrupt};

pub fn repair_command(host: Host, source: &Source) -> String {
    match source {
        Source::Download => format!("mainframe host install {host} --download --repair"),
        Source::Folder(path) => {
            format!(
                "mainframe host install {host} --package-dir {} --repair",
                shell_word(&path.to_string_lossy())
            )
        }
    }
}

pub fn install<'a>(
    context: &'a Context,
    host: Host,
    source: &'a Source,
    repair: bool,
    activity: &Activity,
) -> Result<Step<'a>> {
    let (decided, target) = context.current(host, activity)?;
    let remedy = repair_command(host, source);
    let is_damaged = match context.hold(&target.name)? {
        State::Ready(generation) => {
            if !context.is_dry_run() {
                register(context, host, &decided, activity)?;
                context.settle(&decided.scope)?;
            }
            return Ok(Step::Done(report(host, &decided, &generation, Publication::AlreadyThere, activity)));
        }
        State::Corrupt(problems) if !repair => {
            return Err(store::Error::Corrupt { name: target.name, problems, remedy }.into());
        }
        State::Corrupt(_) => true,
        State::Absent => false,
    };
    acquire::check_source(host, &target, source)?;
    let summary = format!("{host} {} for {} {source} ({decided})", decided.pin.version, context.platform);
    if let Some(store) = context.store()? {
        if is_damaged {
            store.check_movable(&target.name)?;
        }
        let history = History::read(&store, &decided.scope, host)?;
        if let Some(last) = history.installed.first().filter(|last| last.version > decided.pin.version) {
            activity.note(format!("this is a downgrade from {}", last.version));
        }
    }
    let (verb, rehearsed) =
        if is_damaged { ("repair", "would-repair") } else { ("install", "would-install") };
    Ok(Step::plan(format!("{verb} {summary}"), move |activity| {
        if context.is_dry_run() {
            acquire::stage(context, host, &target, source, activity)?;
            return Ok(
                Outcome::new(rehearsed, format!("would {verb} {summary}")).with("pinned_by", decided.by)
            );
        }
        let on_damage = if repair { OnDamage::Replace } else { OnDamage::Refuse { remedy } };
        apply(context, host, &decided, &target, source, on_damage, activity)
    }))
}

fn apply(
    context: &Context,
    host: Host,
    decided: &Decided,
    target: &Target,
    source: &Source,
    on_damage: OnDamage,
    activity: &Activity,
) -> Result<Outcome<'static>> {
    let staged = acquire::stage(context, host, target, source, activity)?;
    let store = Store::create(&context.folders.data)?;
    let lifecycle = store.lock(activity)?;
    interrupt::check()?;
    // The pin comes first, so that the generation is never there without the root that keeps it.
    keep_pin(&lifecycle, host, decided)?;
    disk::settle_path(&decided.scope.lock)?;
    let (generation, publication) = lifecycle.publish(staged, on_damage)?;
    History::update(&lifecycle, &decided.scope, host, |history| history.note_installed(&decided.pin))?;
    Ok(report(host, decided, &generation, publication, activity))
}

/// Records that a ready generation is in use under this pin, so that `prune` spares it.
/// A read-only store cannot be pruned either, so there this does nothing.
pub fn register(context: &Context, host: Host, decided: &Decided, activity: &Activity) -> Result<()> {
    let record = || {
        let store = Store::create(&context.folders.data)?;
        let lifecycle = store.lock(activity)?;
        keep_pin(&lifecycle, host, decided)?;
        History::update(&lifecycle, &decided.scope, host, |history| history.note_installed(&decided.pin))
    };
    record().or_else(|error| if error.code() == Code::DiskReadOnly { Ok(()) } else { Err(error) })
}

/// As [`register`], for `launch`: it never writes the user's lock, and takes no lock when nothing is new.
pub fn register_use(context: &Context, host: Host, decided: &Decided, activity: &Activity) -> Result<()> {
    let Some(store) = context.store()?.filter(|_| decided.by != PinnedBy::Shipped) else { return Ok(()) };
    if History::is_current(&store, host, decided)? {
        Ok(())
    } else {
        register(context, host, decided, activity)
    }
}

/// A shipped pin is copied into the user's lock, so that upgrading mainframe never moves a host.
fn keep_pin(lifecycle: &Lifecycle<'_>, host: Host, decided: &Decided) -> Result<()> {
    match decided.by {
        PinnedBy::Project => History::update(lifecycle, &decided.scope, host, |_| ()),
        PinnedBy::User => Ok(()),
        PinnedBy::Shipped => {
            let lock = LockFile::read(&decided.scope.lock)?;
            if lock.pins.contains_key(&host) {
                Ok(())
            } else {
                lock.write(host, &decided.pin, decided.scope.new_mode())
            }
        }
    }
}

fn report(
    host: Host,
    decided: &Decided,
    generation: &Generation,
    publication: Publication,
    activity: &Activity,
) -> Outcome<'static> {
    activity.facts().bundle_id = Some(generation.receipt().bundle_id.clone());
    let (result, words) = match publication {
        Publication::New => ("installed", "installed"),
        Publication::AlreadyThere => ("already-installed", "is already installed"),
        Publication::Repaired => ("repaired", "repaired"),
    };
    let executable = generation.executable().display().to_string();
    let mut outcome = Outcome::new(result, format!("{host} {} {words} ({decided})", decided.pin.version));
    outcome.lines.push(format!("  {executable}"));
    if let Some(slot) = &activity.facts().quarantine_id {
        outcome.lines.push(format!("  the damaged copy is in quarantine as {slot}"));
    }
    outcome.with("pinned_by", decided.by).with("executable", executable)
}
