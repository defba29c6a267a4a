//! Checks on a trace that syncs come in time. A real power cut can miss a lacking one, because a
//! journal that commits one folder commits everything before it too.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::layout::{LINK, LINK_FOLDER, RECEIPT, Role, is_trash, role};
use super::{Claim, Commit, Verdict};
use crate::tracer::{Effect, Step};
use crate::tree::mask;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Change {
    /// Its bytes or its mode. Syncing the file itself makes that durable.
    Content,
    /// The name came. Syncing the folder that it is in makes that durable, as for the next two.
    Named,
    Deleted,
    /// The name went, and its tree lives on in a place where it will be deleted.
    Discarded,
}

/// What has changed and has not been synced. It outlives a process, as the page cache does.
#[derive(Clone)]
pub struct Unsynced {
    home: PathBuf,
    commit: Commit,
    changes: BTreeSet<(String, Change)>,
}

impl Unsynced {
    pub fn none(home: &Path, commit: Commit) -> Self {
        Self { home: home.into(), commit, changes: BTreeSet::new() }
    }

    /// Replays one run. After a success, nothing that matters may be unsynced when it last prints.
    pub fn follow(&mut self, steps: &[Step], claim: &Claim) -> Verdict {
        let report =
            steps.iter().rposition(|step| step.effect == Effect::Print).filter(|_| claim.is_success());
        let mut has_synced_a_change = false;
        for (index, step) in steps.iter().enumerate() {
            if Some(index) == report {
                // What only the old state needed may stay after a commit, so it may also come back.
                let is_spare = |change| change == Change::Discarded && matches!(self.commit, Commit::At(_));
                self.require("success was printed", |path, change| {
                    matters(path, change) && !is_spare(change)
                })?;
            }
            if step.worked.unwrap_or(step.effect != Effect::Sync) {
                let before = self.changed_parts();
                self.apply(step)?;
                has_synced_a_change |= step.effect == Effect::Sync && self.changed_parts() < before;
            }
        }
        match claim {
            Claim::Failure(report) if report["changed"] == true && !has_synced_a_change => {
                Err("`changed` was reported, but not synced before that".into())
            }
            _ => Ok(()),
        }
    }

    fn changed_parts(&self) -> usize {
        let counts = |path: &str| !matches!(role(path), Role::Debris | Role::Mutex | Role::Bookkeeping);
        self.changes.iter().filter(|(path, _)| counts(path)).count()
    }

    fn apply(&mut self, step: &Step) -> Verdict {
        let Some(path) = self.relative(&step.path) else { return Ok(()) };
        match &step.effect {
            Effect::Create => _ = self.changes.insert((path, Change::Named)),
            Effect::Write | Effect::Metadata => _ = self.changes.insert((path, Change::Content)),
            Effect::Sync => self.changes.retain(|(changed, change)| match change {
                Change::Content => *changed != path,
                _ => changed.rsplit_once('/').map_or("", |(folder, _)| folder) != path,
            }),
            Effect::Delete => {
                if is_trash(&path) {
                    self.require(&step.point, |_, change| change == Change::Discarded)?;
                }
                self.changes.retain(|(changed, _)| below(changed, &path).is_none());
                self.changes.insert((path, Change::Deleted));
            }
            Effect::Rename { to, exchange } => {
                let to = self.relative(to).expect("a rename stays in the home folder");
                if role(&to) != Role::Debris {
                    self.require(&step.point, |changed, change| match below(changed, &path) {
                        Some(rest) => !rest.is_empty() || change == Change::Content,
                        None => may_build_on(&to, changed) && matters(changed, change),
                    })?;
                }
                self.rename(path, to, *exchange);
            }
            Effect::Nothing | Effect::Print => {}
        }
        Ok(())
    }

    fn rename(&mut self, from: String, to: String, exchange: bool) {
        let moved = |(path, change): (String, Change)| match (below(&path, &from), below(&path, &to)) {
            (Some(rest), _) => Some((format!("{to}{rest}"), change)),
            (_, Some(rest)) => exchange.then(|| (format!("{from}{rest}"), change)),
            _ => Some((path, change)),
        };
        self.changes = std::mem::take(&mut self.changes).into_iter().filter_map(moved).collect();
        let is_discarded = role(&from) != Role::Debris && role(&to) == Role::Debris;
        self.changes.insert((from, if is_discarded { Change::Discarded } else { Change::Deleted }));
        self.changes.insert((to, Change::Named));
    }

    fn require(&self, event: impl std::fmt::Display, is_needed: impl Fn(&str, Change) -> bool) -> Verdict {
        match self.changes.iter().find(|(path, change)| is_needed(path, *change)) {
            Some((path, change)) => Err(format!("not synced before {event}: {} ({change:?})", mask(path))),
            None => Ok(()),
        }
    }

    fn relative(&self, path: &Path) -> Option<String> {
        Some(path.strip_prefix(&self.home).ok()?.to_string_lossy().into())
    }

    /// Tells apart two crashes that left the same files but not the same risk.
    pub fn at_risk(&self) -> Vec<String> {
        let changes = self.changes.iter().filter(|(path, change)| matters(path, *change));
        changes.map(|(path, change)| format!("{} {change:?}", mask(path))).collect()
    }
}

/// Whether the name `new` could depend on an earlier change. It does unless it is known not to.
fn may_build_on(new: &str, earlier: &str) -> bool {
    match earlier {
        _ if new == earlier || role(new) == Role::Bookkeeping => false,
        LINK | LINK_FOLDER => [LINK, RECEIPT].contains(&new),
        _ => true,
    }
}

/// Debris and stale records that come back are only cleared again.
fn matters(path: &str, change: Change) -> bool {
    match role(path) {
        Role::Debris | Role::Mutex => false,
        Role::Bookkeeping => change != Change::Deleted,
        _ => true,
    }
}

/// The rest of `path`, if it is `top` or is in it.
fn below<'a>(path: &'a str, top: &str) -> Option<&'a str> {
    path.strip_prefix(top).filter(|rest| rest.is_empty() || rest.starts_with('/'))
}
