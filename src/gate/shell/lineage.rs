//! Which real files a text was made from. That tells an edit (`sed ... f > t && mv t f`) and a copy
//! (`cat f > g`) from a replacement, though the text itself is unknown.

use std::ops::Range;
use std::path::{Path, PathBuf};

use super::{Entry, Kind, Scope, Shell};
use crate::gate::effect::{Change, Effect, Reach};
use crate::gate::limits::{LOOKUP_COST, Result};
use crate::gate::place::{self, Zone};
use crate::gate::value;

/// Forgetting a source can only turn an edit back into a loss.
const MOST_SOURCES: usize = 256;

/// How much of a file a text is known to have.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Share {
    Unknown,
    /// What a stream editor leaves.
    Most,
    Whole,
}

#[derive(Clone, Debug, PartialEq, Eq)]
struct Source {
    /// The file on the real disk.
    origin: PathBuf,
    share: Share,
    /// The file that is still being read. Writing to it empties it first, as in `cat f | sort > f`.
    open: Option<PathBuf>,
    /// The steps that must have worked.
    needs: u64,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Lineage(Vec<Source>);

impl Lineage {
    /// Of a text from which each of these real files can be made again.
    pub fn holding(files: Vec<PathBuf>) -> Self {
        let source = |origin| Source { origin, share: Share::Whole, open: None, needs: 0 };
        Self(files.into_iter().take(MOST_SOURCES).map(source).collect())
    }

    /// After a step that prints nothing if it fails.
    pub fn through(mut self, step: u64) -> Self {
        self.0.iter_mut().for_each(|source| source.needs |= step);
        self
    }

    pub(super) fn needs(&self) -> u64 {
        self.0.iter().fold(0, |all, source| all | source.needs)
    }

    pub fn add(&mut self, other: Self) {
        for source in other.0 {
            if self.0.len() < MOST_SOURCES && !self.0.contains(&source) {
                self.0.push(source);
            }
        }
    }

    /// After a program that passes on this much of its input.
    pub fn cut_to(mut self, share: Share) -> Self {
        self.0.iter_mut().for_each(|source| source.share = source.share.min(share));
        self
    }

    /// As the value of `$(...)`, which is mostly a detail picked out of a file, and then no version of it.
    pub(super) fn substituted(mut self) -> Self {
        self.0.retain(|source| source.share > Share::Unknown);
        self.cut_to(Share::Most).closed()
    }

    /// Once all of it has been read.
    pub fn closed(mut self) -> Self {
        self.0.iter_mut().for_each(|source| source.open = None);
        self
    }

    /// The work of handing it on.
    pub(super) fn cost(&self) -> usize {
        self.0.len() * LOOKUP_COST
    }
}

/// A file that was opened for writing, and waits for its content.
pub struct Writing {
    path: Option<PathBuf>,
    /// When it is appended to: what it held, unless the view has that.
    before: Option<String>,
    effects: Range<usize>,
}

impl Shell {
    /// The lineage of what reading the file would give.
    pub fn lineage_of(&mut self, word: &str, scope: &Scope) -> Lineage {
        let Some(path) = self.local_path(word, true, scope) else { return Lineage::default() };
        let source = |part| {
            let (origin, share, needs) = match part {
                Entry::Moved(origin) | Entry::Copied(origin) => (origin, Share::Whole, 0),
                Entry::Reworked(origin, needs) => (origin, Share::Unknown, needs),
                _ => return None,
            };
            Some(Source { origin, share, open: Some(path.clone()), needs })
        };
        Lineage(self.view.parts(&path).into_iter().filter_map(source).take(MOST_SOURCES).collect())
    }

    /// The lineage of a program's standard input and of each word that names a file.
    pub fn lineage_of_input<S: AsRef<str>>(&mut self, words: &[S], scope: &Scope) -> Lineage {
        let mut lineage = scope.stdin_lineage();
        let names = words.iter().map(S::as_ref).filter(|word| !word.starts_with('-') && word.len() < 1024);
        for name in names.take(MOST_SOURCES) {
            lineage.add(self.lineage_of(name, scope));
        }
        lineage
    }

    /// Says what standard output is being made from.
    pub fn print_from(&mut self, lineage: Lineage) {
        if let Some(captured) = &mut self.captured {
            self.work += lineage.cost();
            captured.lineage.add(lineage);
        }
    }

    /// Also returns the lineage of the substitutions and variables that `run` expands.
    pub(super) fn tracing<T>(&mut self, run: impl FnOnce(&mut Self) -> Result<T>) -> Result<(T, Lineage)> {
        let outer = std::mem::take(&mut self.expanded);
        let result = run(self);
        let lineage = std::mem::replace(&mut self.expanded, outer);
        self.spend(lineage.cost())?;
        Ok((result?, lineage))
    }

    /// Temp folders are emptied sooner or later, and nobody looks there for a repository or a document.
    pub fn is_thrown_away(&self, from: Option<&Path>, to: &Path) -> bool {
        let is_dear = |from: &Path| from.ends_with(".git") || self.places.zone(from) == Zone::Home;
        place::is_sink(to) || from.is_some_and(is_dear) && self.places.zone(to) == Zone::Temp
    }

    /// Whether the folder for a new file exists.
    pub fn can_create(&mut self, path: &Path) -> bool {
        path.parent().is_some_and(|parent| self.view.kind(parent) == Kind::Folder)
    }

    pub fn write(
        &mut self,
        word: &str,
        appends: bool,
        text: &str,
        lineage: &Lineage,
        scope: &mut Scope,
    ) -> Result<()> {
        let writing = self.open(word, appends, scope)?;
        self.close(writing, text, lineage, std::slice::from_mut(scope))
    }

    pub(super) fn open(&mut self, word: &str, appends: bool, scope: &Scope) -> Result<Writing> {
        let first = self.acts.len();
        self.change(word, if appends { Change::Append } else { Change::Replace(None) }, scope)?;
        let path = self.local_path(word, true, scope).filter(|path| self.view.kind(path) != Kind::Folder);
        let is_written = path.as_ref().is_some_and(|path| matches!(self.view.entry(path), Entry::File(_)));
        let before = appends.then(|| if is_written { String::new() } else { self.stream(word, scope) });
        Ok(Writing { path, before, effects: first..self.acts.len() })
    }

    /// Remembers the file's content, and where that came from, for the rest of the line.
    pub(super) fn close(
        &mut self,
        Writing { path, before, effects }: Writing,
        text: &str,
        lineage: &Lineage,
        states: &mut [Scope],
    ) -> Result<()> {
        let content = [before.as_deref().unwrap_or_default(), text].concat();
        self.spend(content.len() + lineage.cost() * states.len())?;
        for act in self.acts[effects.clone()].iter_mut().filter(|_| value::is_known(&content)) {
            if let Effect::File { change: Change::Replace(known), .. } = &mut act.effect {
                *known = Some(content.as_str().into());
            }
        }
        let Some(path) = path.filter(|path| !place::is_sink(path)) else { return Ok(()) };
        match before {
            Some(_) => self.view.append(&path, content),
            None => self.view.put(path.clone(), Entry::File(content.into())),
        }
        for Source { origin, share, needs, .. } in
            lineage.0.iter().filter(|source| source.open.as_ref() != Some(&path))
        {
            if *share == Share::Whole && self.can_create(&path) && !self.is_thrown_away(Some(origin), &path) {
                self.view.add_part(&path, Entry::Copied(origin.clone()));
                states.iter_mut().for_each(|state| self.rescue(origin, state));
            } else {
                self.view.add_part(&path, Entry::Reworked(origin.clone(), *needs));
            }
        }
        self.find_edits(&path, effects, lineage, states);
        Ok(())
    }

    /// Puts the file or folder `from` in the place of `to`, which is no folder.
    pub fn replace(&mut self, from: &Path, to: &Path, moves: bool, scope: &mut Scope) -> Result<()> {
        let (lineage, first) = (self.lineage_of(&value::from_path(from), scope), self.acts.len());
        self.change_resolved(to.into(), Change::Replace(None), Reach::ALL, scope)?;
        if self.can_create(to) && self.view.kind(from) != Kind::Missing {
            self.view.transfer(from, to, !moves);
            self.find_edits(to, first..self.acts.len(), &lineage, std::slice::from_mut(scope));
        }
        Ok(())
    }

    /// Of the losses that writing `path` caused, those of files that its new content was made from are edits.
    fn find_edits(&mut self, path: &Path, effects: Range<usize>, lineage: &Lineage, states: &mut [Scope]) {
        for at in effects {
            let Effect::File { path: lost, change, reach } = &mut self.acts[at].effect else { continue };
            let is_kept = |source: &&Source| source.origin == *lost && source.open.as_deref() != Some(path);
            let is_sure = |needs: u64| states.iter().all(|state| state.doubts.spare(needs));
            let needs = lineage
                .0
                .iter()
                .filter(is_kept)
                .map(|source| source.needs)
                .max_by_key(|needs| is_sure(*needs));
            let Some(needs) = needs.filter(|_| change.destroys()) else { continue };
            if reach.takes(lost) && is_sure(needs) {
                *change = Change::Edit(if let Change::Replace(known) = change { known.take() } else { None });
            }
            let lost = lost.clone();
            match self.view.entry(path) {
                Entry::File(_) => self.view.add_part(path, Entry::Moved(lost.clone())),
                _ => self.view.put(path.into(), Entry::Moved(lost.clone())),
            }
            states.iter_mut().for_each(|state| self.restore(&lost, needs, state));
        }
    }

    /// The current command applies a diff, and so puts back the files that it holds.
    pub fn put_back(&mut self, diff: &Lineage, scope: &mut Scope) {
        let step = self.step();
        scope.doubts.raise(step);
        for Source { origin, .. } in diff.0.iter().filter(|source| source.share == Share::Whole) {
            self.view.put(origin.clone(), Entry::Moved(origin.clone()));
            self.restore(origin, step, scope);
        }
    }
}
