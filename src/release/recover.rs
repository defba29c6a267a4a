//! `upgrade --recover`, which every other changing command also does when it finds a journal.

use super::transaction::Transaction;
use super::{Context, Installation, Journal, pointed_release};
use crate::activity::Activity;
use crate::operation::{Mode, Outcome, Step};
use crate::store::Store;
use crate::{Code, Result};

pub fn recover<'a>(context: &'a Context, activity: &Activity) -> Result<Step<'a>> {
    let nothing = || Outcome::new("already-recovered", "there is nothing to recover".into());
    let Some(store) = context.store()? else { return Ok(Step::Done(nothing())) };
    let installed = Installation::read(&store)?;
    activity.facts().version = installed.as_ref().map(|installed| installed.current.version.to_string());
    if !is_needed(&store)? {
        settle(context, &store, activity)?;
        return Ok(Step::Done(nothing()));
    }
    context.journal(&store, installed.as_ref())?;
    context.check_agents(&store)?;
    let summary = match installed {
        Some(installed) => format!("end the unfinished switch at mainframe {}", installed.current.version),
        None => "end the unfinished install".into(),
    };
    Ok(Step::plan(summary.clone(), move |activity| {
        if context.is_dry_run() {
            return Ok(Outcome::new("would-recover", format!("would {summary}")));
        }
        Ok(apply(context, &store, activity)?.map_or_else(nothing, |line| Outcome::new("recovered", line)))
    }))
}

/// For a command that is about to change something else. It tells what it did, if anything.
pub fn if_pending(activity: &Activity) -> Result<Option<String>> {
    // The command itself will report a store that it cannot open.
    let Ok(context) = Context::new(Mode::Yes) else { return Ok(None) };
    match context.store() {
        Ok(Some(store)) if Journal::is_pending(&store)? => apply(&context, &store, activity),
        _ => Ok(None),
    }
}

/// Whether there is a journal, or the pointer has strayed from the receipt without one.
pub fn is_needed(store: &Store) -> Result<bool> {
    let wanted = Installation::read(store)?.map(|installed| installed.current.generation_name());
    Ok(Journal::is_pending(store)? || (wanted.is_some() && pointed_release(store)? != wanted))
}

fn apply(context: &Context, store: &Store, activity: &Activity) -> Result<Option<String>> {
    let transaction = Transaction::begin(context, store, activity)?;
    // The journal may have been that of a live upgrade, which held the lock until now.
    if !is_needed(store)? {
        return Ok(None);
    }
    match (transaction.recover()?, Journal::read(store)?) {
        (None, Some(journal)) => transaction.end_first_install(&journal.to)?,
        // Ending the journal is this command's change, even where the pointer was right.
        _ => activity.commit(|| Ok(()), || false)?,
    }
    transaction.tidy();
    let version = Installation::read(store)?.map(|installed| installed.current.version.to_string());
    activity.facts().version.clone_from(&version);
    Ok(Some(match version {
        Some(version) => format!("recovered from an unfinished switch; the command runs mainframe {version}"),
        None => "took back an unfinished install; run get-mainframe.sh again".into(),
    }))
}

/// Comes first, so that an unfinished switch is ended even if the new request is then refused.
pub(super) fn before_switch(context: &Context, resumes_install: bool, activity: &Activity) -> Result<()> {
    let Some(store) = context.store()? else { return Ok(()) };
    if context.mode == Mode::Yes && is_needed(&store)? {
        let transaction = Transaction::begin(context, &store, activity)?;
        match (transaction.recover()?, Journal::read(&store)?) {
            (None, Some(_)) if resumes_install => return Ok(()),
            (None, Some(journal)) => transaction.end_first_install(&journal.to)?,
            _ => {}
        }
        transaction.tidy();
    }
    Ok(())
}

/// What every `already-...` result needs. A read-only store has nothing left to sync.
pub(super) fn settle(context: &Context, store: &Store, activity: &Activity) -> Result<()> {
    let settle = || {
        let transaction = Transaction::begin(context, store, activity)?;
        match transaction.recover()? {
            Some(installed) => transaction.settle(&installed),
            None => {
                transaction.tidy();
                Ok(transaction.records.sync()?)
            }
        }
    };
    if context.is_dry_run() || store.folder(super::RECORDS)?.is_none() {
        return Ok(());
    }
    settle().or_else(|error| if error.code() == Code::DiskReadOnly { Ok(()) } else { Err(error) })
}
