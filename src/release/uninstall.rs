//! `uninstall`: deletes what receipts list. The command itself goes last, so a killed run can be repeated.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::context::require_no_agents;
use super::transaction::Transaction;
use super::{Context, Installation, Journal, Link, RECORDS, Standing, journal, pointer, receipt};
use crate::activity::Activity;
use crate::disk::{Dir, Optional};
use crate::operation::{Mode, Outcome, Step};
use crate::store::{Drift, GenerationName, Needs, Problem, State, Store};
use crate::{Code, Result};

/// What is there, and what becomes of it.
struct Survey {
    link: Link,
    has_link: bool,
    has_records: bool,
    current: Option<GenerationName>,
    doomed: Vec<GenerationName>,
    /// Generations that no receipt accounts for in full, and why.
    spared: Vec<(GenerationName, String)>,
    /// The user's folders that `--purge` deletes.
    purged: Vec<PathBuf>,
}

impl Survey {
    fn take(context: &Context, store: Option<&Store>, purge: bool) -> Result<Self> {
        let folders = &context.folders;
        let installed = store.map(Installation::read).transpose()?.flatten();
        let installed = installed.or_else(|| Some(Journal::read(store?).ok()??.to));
        let link = match store.zip(installed.as_ref()) {
            Some((store, installed)) => Link::recorded(store, &installed.bin_dir)?,
            None => Link::chosen(&folders.data, None)?,
        };
        let own = [&folders.state, &folders.config, &folders.data];
        let mut survey = Self {
            has_link: link.standing()? == Standing::Ours,
            link,
            has_records: installed.is_some(),
            current: installed.map(|installed| installed.current.generation_name()),
            doomed: Vec::new(),
            spared: Vec::new(),
            purged: own
                .into_iter()
                .filter(|path| purge && path.symlink_metadata().is_ok())
                .cloned()
                .collect(),
        };
        let Some(store) = store else { return Ok(survey) };
        require_no_agents(store)?;
        for name in store.generation_names()? {
            match unaccounted(store, &name)?.filter(|_| !purge) {
                Some(reason) => survey.spared.push((name, reason)),
                None => survey.doomed.push(name),
            }
        }
        Ok(survey)
    }

    fn items(&self) -> Vec<String> {
        let paths = self.has_link.then(|| self.link.path()).into_iter().chain(self.purged.iter().cloned());
        let generations = self.doomed.iter().map(|name| format!("{} {}", name.payload(), name.version()));
        let receipt = (self.has_records && !self.has_link).then(|| "the install receipt".into());
        generations.chain(receipt).chain(paths.map(|path| path.display().to_string())).collect()
    }

    fn report(&self, result: &'static str, heading: &str, context: &Context) -> Outcome<'static> {
        let (folders, items) = (&context.folders, self.items());
        let mut kept: Vec<String> =
            self.spared.iter().map(|(name, reason)| format!("{name}, {reason}")).collect();
        let quarantine =
            context.store().ok().flatten().filter(|store| store.slot_ids().is_ok_and(|ids| !ids.is_empty()));
        let quarantine = quarantine.map(|store| store.root().join("quarantine"));
        let data = [&folders.config, &folders.state].into_iter().chain(&quarantine);
        kept.extend(
            data.filter(|path| self.purged.is_empty() && path.exists())
                .map(|path| path.display().to_string()),
        );
        if self.has_records && self.link.standing().is_ok_and(|standing| standing == Standing::Foreign) {
            kept.push(format!("{}, which is not mainframe's link", self.link.path().display()));
        }
        let mut outcome = Outcome::new(result, heading.into());
        outcome.lines.extend(items.iter().map(|item| format!("  {item}")));
        outcome.lines.extend(kept.iter().map(|item| format!("kept: {item}")));
        outcome.with("removed", items).with("kept", kept)
    }
}

/// Why deleting the generation could take something that mainframe did not put there.
fn unaccounted(store: &Store, name: &GenerationName) -> Result<Option<String>> {
    let problems = match store.inspect(name) {
        Ok(State::Corrupt(problems)) => problems,
        Err(error) if error.code() == Code::FormatNewer => return Ok(Some("from a newer mainframe".into())),
        state => return state.map(|_| None),
    };
    let folder = store.payload_path(name).with_file_name("");
    let may_hide_files = |problem: &&Problem| match problem.kind {
        Drift::Added => true,
        _ if problem.path == "receipt.json" => true,
        Drift::Changed => !folder.join(&problem.path).is_file() || problem.path == ".",
        _ => folder.join(&problem.path).is_dir() && folder.join(&problem.path).read_dir().is_err(),
    };
    Ok(problems
        .iter()
        .find(may_hide_files)
        .map(|problem| format!("which its receipt does not cover ({problem})")))
}

pub fn uninstall(context: &Context, purge: bool) -> Result<Step<'_>> {
    let store = context.store()?;
    let survey = Survey::take(context, store.as_ref(), purge)?;
    if survey.items().is_empty() {
        match &store {
            _ if context.is_dry_run() => {}
            // A killed run may have left its trash and the empty folders.
            Some(store) if context.mode == Mode::Yes => {
                remove(
                    context,
                    Transaction::begin(context, store, &Activity::unobserved())?,
                    &survey,
                    purge,
                )?;
            }
            Some(store) => store.settle()?,
            None => {
                let folders = &context.folders;
                [&folders.data, &folders.config, &folders.state].into_iter().try_for_each(settle_parent)?;
            }
        }
        return Ok(Step::Done(survey.report("already-uninstalled", "nothing is installed", context)));
    }
    Ok(Step::plan(format!("delete for good: {}", survey.items().join(", ")), move |activity| {
        if context.is_dry_run() {
            return Ok(survey.report("would-uninstall", "would delete:", context));
        }
        let Some(store) = store else {
            activity.commit(|| survey.link.remove().and_then(|()| purge_all(&survey.purged)), || false)?;
            return Ok(survey.report("uninstalled", "deleted:", context));
        };
        let transaction = Transaction::begin(context, &store, activity)?;
        let survey = Survey::take(context, Some(&store), purge)?;
        activity.commit(|| remove(context, transaction, &survey, purge), || false)?;
        Ok(survey.report("uninstalled", "deleted:", context))
    }))
}

fn remove(context: &Context, transaction: Transaction<'_>, survey: &Survey, purge: bool) -> Result<()> {
    let Transaction { lifecycle, records, .. } = transaction;
    let store = lifecycle.store();
    let payloads: BTreeSet<String> = survey.doomed.iter().map(|name| name.payload().into()).collect();
    let delete = |last: Vec<GenerationName>| {
        let kept = survey.spared.iter().map(|(name, _)| name.clone()).chain(last);
        let needs =
            Needs { payloads: payloads.clone(), kept: kept.map(|name| (name, String::new())).collect() };
        lifecycle.prune(&needs, purge)
    };
    delete(survey.current.iter().cloned().chain(super::pointed_release(store)?).collect())?;
    // One that started meanwhile has kept its host, and will still need the command.
    require_no_agents(store)?;
    let (data, others): (Vec<_>, Vec<_>) =
        survey.purged.iter().cloned().partition(|path| *path == context.folders.data);
    purge_all(&others)?;

    survey.link.remove()?;
    for name in [journal::FILE, pointer::NAME, receipt::FILE] {
        records.remove_file(name)?;
    }
    records.sync()?;
    store.root().remove_tree(RECORDS)?;
    delete(Vec::new())?;
    lifecycle.dismantle(&context.folders.data)?;
    purge_all(&data)
}

/// A folder that is a link, as into a dotfiles repository, loses only the link.
fn purge_all(folders: &[PathBuf]) -> Result<()> {
    for path in folders {
        if let Some(parent) = Dir::open(path.parent().unwrap_or(Path::new("/"))).optional()? {
            parent.remove_tree(path.file_name().unwrap_or_default())?;
            parent.sync()?;
        }
    }
    Ok(())
}

/// Makes durable a deletion that a killed run may have left unsynced.
fn settle_parent(path: impl AsRef<Path>) -> Result<()> {
    let parent = path.as_ref().parent().map(|parent| Dir::open(parent).optional()).transpose()?.flatten();
    Ok(parent.map_or(Ok(()), |parent| parent.settle())?)
}
