//! Which files git could not bring back.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use super::Question;
use super::walk::{Lost, Walker};
use crate::disk::File;
use crate::gate::effect::{Change, Effect, Reach};
use crate::gate::git::{self, State};
use crate::gate::names;
use crate::gate::rule::Rule;

/// ELF, and 64-bit and universal Mach-O.
const EXECUTABLE_HEADERS: [[u8; 4]; 3] = [*b"\x7fELF", [0xcf, 0xfa, 0xed, 0xfe], [0xca, 0xfe, 0xba, 0xbe]];

pub fn check<'a, 'p>(
    root: &Path,
    questions: &[Question<'a, 'p>],
    may_ask: bool,
    walker: &mut Walker,
) -> Vec<(Question<'a, 'p>, Rule, Lost)> {
    let paths: Vec<&Path> = questions.iter().map(|question| question.path).collect();
    let asks_for = |part: fn(&Reach) -> bool| questions.iter().any(|question| part(question.reach));
    let ask = || match () {
        () if !asks_for(|reach| reach.staged || reach.unstaged || reach.ignored) => {
            git::untracked(root, &paths)
        }
        () => git::status(root, &paths, asks_for(|reach| reach.untracked || reach.ignored)),
    };
    // Where tracked files are likely to go, both questions are asked at once.
    let is_source = |question: &Question<'_, '_>| {
        may_hide_changes(question)
            && !names::is_build_output(&question.path.file_name().unwrap_or_default().to_string_lossy())
    };
    let (status, hidden) = match () {
        () if !may_ask => (None, Some(Vec::new())),
        () if questions.iter().any(is_source) => git::beside_unwatched(root, &paths, ask),
        () => (ask(), None),
    };
    let entries: BTreeMap<PathBuf, State> = match &status {
        Some(entries) => entries.iter().cloned().collect(),
        None => [(root.into(), State::Untracked)].into(),
    };
    let (mut losses, mut tracked) = (Vec::new(), Vec::new());
    for question in questions {
        let Question { path, reach, .. } = *question;
        let above = path.ancestors().find_map(|above| entries.get_key_value(above));
        let below = entries.range(path.to_owned()..).take_while(|(entry, _)| entry.starts_with(path));
        let (mut unsaved, mut ignored) = (Lost::default(), Lost::default());
        for (entry, state) in above.into_iter().chain(below.filter(|_| above.is_none())) {
            let target = if above.is_some() { path } else { entry };
            let is_in_cache = || {
                target
                    .strip_prefix(root)
                    .is_ok_and(|inside| inside.to_string_lossy().split('/').any(names::is_cache))
            };
            match *state {
                _ if unsaved.is_partial => break,
                State::Changed { staged, unstaged }
                    if staged && reach.staged || unstaged && reach.unstaged =>
                {
                    walker.collect(target, reach, |_| false, &mut unsaved);
                }
                State::Untracked if (reach.untracked || status.is_none()) && !is_in_cache() => {
                    walker.collect(target, reach, names::is_cache, &mut unsaved);
                }
                State::Ignored if reach.ignored && !is_rebuilt(root, entry, target) => {
                    walker.collect(target, reach, names::is_cache, &mut ignored);
                }
                _ => {}
            }
        }
        ignored.files.retain(|file| !is_rebuilt(root, file, file));
        let is_ignored = ignored.is_something() && !unsaved.is_something();
        let rule = if is_ignored { Rule::IgnoredFiles } else { Rule::UnsavedFiles };
        unsaved.files.append(&mut ignored.files);
        unsaved.is_partial |= ignored.is_partial;
        unsaved.has_repository |= ignored.has_repository;
        if above.is_none() && may_hide_changes(question) {
            tracked.push(losses.len());
        }
        losses.push((*question, rule, unsaved));
    }
    if !tracked.is_empty() {
        let hidden: BTreeSet<_> =
            hidden.unwrap_or_else(|| git::unwatched(root, &paths)).into_iter().collect();
        for at in tracked {
            let (question, _, lost) = &mut losses[at];
            for file in
                hidden.range(question.path.to_owned()..).take_while(|file| file.starts_with(question.path))
            {
                walker.collect(file, question.reach, |_| false, lost);
            }
        }
    }
    losses.retain(|(_, _, lost)| lost.is_something());
    losses
}

/// Git's own commands respect the files that it was told not to watch. Others do not.
fn may_hide_changes(question: &Question<'_, '_>) -> bool {
    question.reach.unstaged && !matches!(question.act.effect, Effect::File { change: Change::Discard, .. })
}

/// Whether `target`, at or below the ignored `entry`, is build output.
fn is_rebuilt(root: &Path, entry: &Path, target: &Path) -> bool {
    let inside = target.strip_prefix(root).unwrap_or(target).to_string_lossy();
    if entry.is_file() && names::is_precious(&entry.file_name().unwrap_or_default().to_string_lossy()) {
        return false;
    }
    let is_compiled = || {
        let mut header = [0; 4];
        File::open(target).and_then(|file| file.read_at(&mut header, 0)).is_ok()
            && EXECUTABLE_HEADERS.contains(&header)
    };
    let is_marked = |folder: &Path| {
        ["CACHEDIR.TAG", "pyvenv.cfg", "CMakeCache.txt"].iter().any(|mark| folder.join(mark).exists())
    };
    // A folder such as `lib` or `bin` that git tracks says nothing about what is ignored inside it.
    let tracked_depth = entry.strip_prefix(root).map_or(0, |inside| inside.iter().count().saturating_sub(1));
    let counts = |(depth, name): (usize, &str)| {
        if depth >= tracked_depth { names::is_build_output(name) } else { names::is_surely_output(name) }
    };
    inside.split('/').enumerate().any(counts) || is_marked(entry) || is_compiled()
}
