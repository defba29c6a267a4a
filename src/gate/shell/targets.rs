//! From a path as a command spells it to effects on the files that are really there.

use std::path::{Path, PathBuf};

use super::view::is_absurd;
use super::{Entry, Kind, Machine, Saved, Scope, Shell};
use crate::gate::effect::{Change, Effect, Reach};
use crate::gate::limits::{LOOKUP_COST, Result};
use crate::gate::recover::repository_of;
use crate::gate::rule::Rule;
use crate::gate::value::{self, HOLES, UNKNOWN};
use crate::gate::{names, place, wildcard};

const MOST_STREAMED: usize = 1 << 20;
/// Stands for the home folder on another machine.
pub const REMOTE_HOME: &str = "/home/(remote)";

pub fn absolute(cwd: &str, path: &str) -> String {
    if path.starts_with('/') || path.starts_with(HOLES) { path.into() } else { format!("{cwd}/{path}") }
}

/// Removes `.`, `..` and doubled slashes without looking at the disk.
pub fn tidy(path: &str) -> String {
    let mut names: Vec<&str> = Vec::new();
    for name in path.split('/') {
        match name {
            "" | "." => {}
            ".." if names.last().is_some_and(|last| !value::is_known(last)) => return UNKNOWN.into(),
            ".." => drop(names.pop()),
            _ => names.push(name),
        }
    }
    if is_absurd(path) {
        return UNKNOWN.into();
    }
    format!("{}{}", if path.starts_with('/') { "/" } else { "" }, names.join("/"))
}

enum Site {
    Here(String),
    Elsewhere(String),
    /// In a container that is about to be thrown away.
    Nowhere,
}

fn locate(word: &str, scope: &Scope) -> Site {
    let path = absolute(&scope.cwd, word);
    match &scope.machine {
        Machine::Local => Site::Here(path),
        Machine::Remote => Site::Elsewhere(tidy(&path)),
        Machine::Throwaway(mounts) => {
            let path = tidy(&path);
            let inside = mounts
                .iter()
                .filter_map(|mount| Some((mount, Path::new(&path).strip_prefix(&mount.inside).ok()?)));
            let known = path.split(HOLES).next().unwrap_or_default();
            let enclosed = || {
                mounts
                    .iter()
                    .find(|mount| mount.inside.starts_with(known))
                    .map(|mount| (mount, Path::new("")))
            };
            match inside.max_by_key(|(mount, _)| mount.inside.len()).or_else(enclosed) {
                Some((mount, rest)) => match &mount.source {
                    Some(source) => Site::Here(format!("{source}/{}", rest.display())),
                    None => Site::Elsewhere(path),
                },
                None => Site::Nowhere,
            }
        }
    }
}

/// The part of `reach` that the line has not committed or stashed.
fn not_in_git(path: &Path, mut reach: Reach, saved: &Saved) -> Reach {
    // A commit saves nothing of a submodule or a worktree that lies inside this one.
    let is_inner = |root: &Path| root != saved.repository && root.starts_with(&saved.repository);
    if saved.repository.as_os_str().is_empty()
        || !path.starts_with(&saved.repository)
        || repository_of(path).is_some_and(is_inner)
    {
        return reach;
    }
    let quoted = |path: &Path| wildcard::quote(&value::from_path(path));
    let is_committed = saved.committed_folders.iter().any(|folder| path.starts_with(folder));
    let tracked = is_committed || saved.committed_tracked || !saved.stashes.is_empty();
    reach.staged &= !tracked && !saved.nothing_staged;
    reach.unstaged &= !tracked && !saved.nothing_unstaged;
    reach.except.extend(saved.tracked_paths.iter().filter(|_| !reach.untracked).cloned());
    // `git add` makes a new file one that a hard reset deletes.
    reach.untracked |= reach.staged && (saved.may_have_added || saved.added_paths.contains(&quoted(path)));
    reach.untracked &= !is_committed && !saved.committed_untracked && !saved.stashes.contains(&true);
    reach.except.extend(saved.committed_paths.iter().cloned());
    reach
        .except
        .extend(saved.committed_folders.iter().filter(|_| !reach.ignored).map(|folder| quoted(folder)));
    reach
}

/// Whether git may track the file that `holder` is, or is a part of.
fn was_on_disk(holder: &Path) -> bool {
    !holder.symlink_metadata().is_err_and(|error| error.kind() == std::io::ErrorKind::NotFound)
}

impl Shell {
    /// The resolved path, if `word` names one known place on this disk.
    pub fn local_path(&mut self, word: &str, follow: bool, scope: &Scope) -> Option<PathBuf> {
        let Site::Here(path) = locate(word, scope) else { return None };
        let usable = !word.is_empty() && !is_absurd(&path) && value::is_known(&path);
        usable.then(|| {
            self.view.resolve(Path::new(&path), follow || word.ends_with('/') || word.ends_with("/."))
        })
    }

    pub fn kind(&mut self, word: &str, scope: &Scope) -> Option<Kind> {
        self.local_path(word, true, scope).map(|path| self.view.kind(&path))
    }

    /// What reading the file would give.
    pub fn content(&mut self, word: &str, scope: &Scope) -> String {
        let Some(path) = self.local_path(word, true, scope) else { return UNKNOWN.into() };
        match (path.to_str(), self.view.entry(&path)) {
            (Some("/dev/null"), _) => String::new(),
            (Some("/dev/stdin"), _) => scope.stdin().unwrap_or_default().into(),
            (_, Entry::File(text)) => text.to_string(),
            _ if self.may_look() => self.view.read(&path).map_or(UNKNOWN.into(), |text| text.to_string()),
            _ => UNKNOWN.into(),
        }
    }

    /// As [`Self::content`], for a filter. Once much has gone through filters, it is data and not worth reading.
    pub fn stream(&mut self, word: &str, scope: &Scope) -> String {
        let is_real = |shell: &mut Self| {
            let path = shell.local_path(word, true, scope).filter(|path| !path.starts_with("/dev"));
            path.is_some_and(|path| !matches!(shell.view.entry(&path), Entry::File(_)))
        };
        if self.streamed > MOST_STREAMED && is_real(self) {
            return UNKNOWN.into();
        }
        let text = self.content(word, scope);
        self.streamed += text.len();
        text
    }

    pub fn change(&mut self, word: &str, change: Change, scope: &Scope) -> Result<()> {
        self.change_part(word, change, Reach::ALL, scope)
    }

    pub fn change_part(&mut self, word: &str, change: Change, reach: Reach, scope: &Scope) -> Result<()> {
        self.spend(LOOKUP_COST / 2 + word.len() + reach.except.len() * 64)?;
        if word.is_empty() {
            return Ok(());
        }
        let path = match locate(word, scope) {
            Site::Here(path) => path,
            Site::Elsewhere(path) => {
                self.change_elsewhere(&path, &change);
                return Ok(());
            }
            Site::Nowhere => return Ok(()),
        };
        self.depends_on(&path);
        let follow = !matches!(change, Change::Delete | Change::MoveAway | Change::Discard)
            || word.ends_with('/')
            || word.ends_with("/.");
        // A line end in a name means that a list was taken for one value.
        let is_list = path.contains('\n') && Path::new(&path).symlink_metadata().is_err();
        let paths = if is_absurd(&path) || is_list {
            None
        } else if value::is_known(&path) {
            Some(vec![PathBuf::from(&path)])
        } else {
            self.candidates(&path, &change, scope)
        };
        let Some(paths) = paths else {
            self.unknown_target(&path, &change);
            return Ok(());
        };
        for path in paths {
            let path = self.view.resolve(&path, follow);
            self.change_resolved(path, change.clone(), reach.clone(), scope)?;
        }
        Ok(())
    }

    /// Every file that a path with holes may name.
    fn candidates(&mut self, path: &str, change: &Change, scope: &Scope) -> Option<Vec<PathBuf>> {
        let path = tidy(path);
        let has_suffix = !path.contains('/') && !path.ends_with(HOLES) && *change != Change::Delete;
        if path.starts_with(HOLES) && !(has_suffix && value::is_known(&scope.cwd)) {
            return None;
        }
        let mut found =
            self.view.glob_paths(&scope.cwd, &wildcard::quote(&path).replace(HOLES, "*"), true)?;
        found.push(value::display(&path).into());
        Some(found.into_iter().map(|path| Path::new(&*scope.cwd).join(path)).collect())
    }

    fn unknown_target(&mut self, path: &str, change: &Change) {
        let name = value::base_name(path);
        let is_disposable = value::is_known(name) && names::is_surely_output(name) && !path.contains('\n');
        // Scripts write to computed names all the time; only their deletions are worth a stop.
        let matters = change.destroys() && (*change == Change::Delete || !self.in_stored_script);
        if matters && !is_disposable {
            self.hazard(Rule::UnknownTarget, value::display(path), None);
        }
        if matches!(name, "mainframe" | "mainframe-gate") {
            self.hazard(Rule::GuardFiles, value::display(path), None);
        }
        self.emit(Effect::WriteSomewhere);
    }

    pub fn change_resolved(
        &mut self,
        path: PathBuf,
        change: Change,
        mut reach: Reach,
        scope: &Scope,
    ) -> Result<()> {
        if place::is_sink(&path) {
            return Ok(());
        }
        if !change.destroys() {
            self.emit(Effect::File { path, change, reach });
            return Ok(());
        }
        let (is_whole, saved) = (reach == Reach::ALL, &scope.saved);
        // Git leaves alone what it does not track, but it does track what `git mv` has moved.
        let takes_new = reach.untracked || reach.ignored;
        let takes_moved = takes_new || reach.staged && self.view.kind(&path) == Kind::File;
        // Such as `git clean`: it takes new files, even one that holds what a tracked file had.
        let takes_only_new = reach.untracked && !reach.unstaged && !saved.has_staged;
        if takes_only_new {
            self.view.distrust_copies(&path);
        } else if change == Change::Discard {
            self.discarded.insert(path.clone());
        }
        let mut origins = Vec::new();
        for (holder, origin) in self.view.take_original(&path) {
            let is_hit = holder.starts_with(&path)
                && (takes_moved
                    || reach.unstaged && was_on_disk(&holder)
                    || saved.has_staged && origin.starts_with(&path));
            if is_hit {
                let is_taken = takes_only_new && !was_on_disk(&holder) && reach.takes(&holder);
                origins.extend((is_taken || !origin.starts_with(&path)).then_some(origin));
            } else if self.is_rescued(&origin, reach.staged, saved) {
                reach.except.push(wildcard::quote(&origin.to_string_lossy()));
            }
        }
        let reach = not_in_git(&path, reach, saved);
        self.spend(reach.except.len() * 200)?;
        let entry = self.view.entry(&path);
        let is_new =
            !matches!(&entry, Entry::Moved(real) if *real == path) && path.symlink_metadata().is_err();
        self.wanted |= self.skipped_copy && !is_new;
        if takes_moved {
            origins.extend(if let Entry::Moved(origin) = entry {
                Some(origin).filter(|origin| *origin != path)
            } else {
                None
            });
            let spared =
                self.spared.range((path.clone(), PathBuf::new())..).take_while(|(backup, _)| *backup == path);
            let spared: Vec<_> = spared.map(|(_, origin)| origin.clone()).collect();
            self.spend(spared.len() * 200)?;
            origins.extend(spared.into_iter().filter(|origin| !self.is_restored(origin, scope)));
        }
        origins.dedup();
        for origin in origins {
            if self.is_restored(&origin, scope) && self.view.holds_outside(&origin, &path) {
                self.spared.insert((path.clone(), origin));
                continue;
            }
            let reach = not_in_git(&origin, Reach::ALL, saved);
            self.spend(reach.except.len() * 200)?;
            self.emit(Effect::File { path: origin, change: Change::Delete, reach });
        }
        // What the line made itself is no loss. Still, this is a write to this place.
        let reach = if is_new { Reach { unstaged: false, staged: false, ..Reach::TRACKED } } else { reach };
        self.emit(Effect::File { path: path.clone(), change: change.clone(), reach });
        if change == Change::Delete && is_whole {
            self.view.put(path, Entry::Gone);
        } else if matches!(change, Change::Replace(_)) && self.view.kind(&path) != Kind::Folder {
            self.view.put(path, Entry::file(UNKNOWN));
        }
        Ok(())
    }

    /// With no disk to ask, only the name can excuse a loss.
    pub fn change_elsewhere(&mut self, path: &str, change: &Change) {
        let place = Path::new(path);
        let is_temp = place::TEMP_FOLDERS.iter().any(|temp| place.starts_with(temp));
        let is_disposable = is_temp || path.split('/').any(names::is_remote_scratch);
        let rule = match change {
            _ if place::is_sink(place) => return,
            _ if is_disposable => None,
            _ if place.starts_with("/dev") => Some(Rule::Disk),
            Change::Delete | Change::Discard => Some(Rule::RemoteFiles),
            Change::Replace(_) if !names::is_fresh_output(value::base_name(path)) => Some(Rule::RemoteFiles),
            Change::Permissions { sweeping: true } | Change::MoveAway if place::is_system_core(place) => {
                Some(Rule::Configure)
            }
            _ => None,
        };
        match rule {
            Some(rule) => self.hazard(rule, value::display(&path.replace(REMOTE_HOME, "~")), None),
            None => self.emit(Effect::Write),
        }
    }
}
