//! What `git diff` and `git status` do for unsaved work: a saved diff is a copy of it, and a test that
//! finds no changes shows that there is none.

use std::path::Path;
use std::rc::Rc;

use super::Git;
use crate::gate::git::{self as ask, Diffable, State};
use crate::gate::limits::{PROCESS_COST, Result};
use crate::gate::shell::{Kind, Lineage, Shell};
use crate::gate::wildcard;

/// Options under which a diff still applies, and has every change.
const COMPLETE: &str = "--binary --cached --staged --no-color --no-ext-diff --no-renames --no-prefix --full-index \
                        -p --patch -u --output --output=* -- [!-]*";

impl Git<'_, '_> {
    fn has_only(&self, words: &str) -> bool {
        self.call.words.iter().all(|word| wildcard::any(words, word))
    }

    pub(super) fn test_for_changes(&mut self, verb: &str) {
        let is_status = verb == "status"
            && self.args.has("-s --short --porcelain")
            && self.has_only("-s --short --porcelain*");
        let is_test = matches!(verb, "diff" | "diff-index" | "diff-files")
            && self.args.has("--quiet --exit-code")
            && self.has_only("--quiet --exit-code --cached --staged HEAD --");
        let Some(root) = (is_status || is_test).then(|| self.root()).flatten() else { return };
        if is_status {
            self.call.shell.listed_changes = Some(root);
            return;
        }
        let (mut saved, of_index) =
            (self.call.scope.saved.in_repository(&root), self.args.has("--cached --staged"));
        saved.nothing_staged |= of_index || !self.args.operands.is_empty();
        saved.nothing_unstaged |= !of_index;
        (self.call.scope.saved, self.call.shell.may_not_save) = (saved.into(), true);
    }

    /// The real files that the diff can bring back.
    pub(super) fn held_by_diff(&mut self, verb: &str) -> Result<Lineage> {
        let saved = self.call.scope.saved.clone();
        let is_complete =
            verb == "diff" && self.has_only(COMPLETE) && saved.stashes.is_empty() && !saved.partial_stash;
        let Some(root) = is_complete.then(|| self.root()).flatten() else { return Ok(Lineage::default()) };
        if !self.call.shell.may_look() {
            self.call.shell.skipped_copy = true;
            return Ok(Lineage::default());
        }
        let from_head = matches!(self.args.operands.first(), Some(&("HEAD" | "@")));
        let mut paths = Vec::new();
        for word in self.args.operands.clone().into_iter().skip(usize::from(from_head)) {
            // Anything but a plain path may be a revision, or leave files out.
            match self.call.shell.local_path(word, false, self.call.scope) {
                Some(path) if self.call.shell.view.kind(&path) != Kind::Missing => paths.push(path),
                _ => return Ok(Lineage::default()),
            }
        }
        let (of_index, is_added) =
            (self.args.has("--cached --staged"), saved.repository == root && saved.added_tracked);
        let mut held = Vec::new();
        for Diffable { file, state, is_binary } in self.changes(&root)?.iter() {
            self.call.shell.spend(64 * (1 + paths.len()))?;
            let (has_worktree, has_index) = match *state {
                State::Changed { unstaged, .. } if of_index => {
                    (is_added || !unstaged && !saved.has_staged, true)
                }
                State::Changed { .. } if from_head => (true, true),
                State::Changed { staged, unstaged } => (unstaged && !saved.has_staged, !staged),
                _ => (is_added && saved.added_untracked && (of_index || from_head), true),
            };
            if has_worktree
                && (paths.is_empty() || paths.iter().any(|path| file.starts_with(path)))
                && self.is_in_diff(file, *is_binary)
            {
                if !has_index {
                    self.call.shell.rescue_no_staged_change(file, self.call.scope);
                }
                held.push(file.clone());
            }
        }
        Ok(Lineage::holding(held))
    }

    /// The line has not discarded it yet, and the diff says more than that it differs.
    fn is_in_diff(&mut self, file: &Path, is_binary: bool) -> bool {
        let Shell { view, discarded, .. } = &mut *self.call.shell;
        view.kind(file) == Kind::File
            && !view.holds_outside(file, file)
            && !file.ancestors().any(|above| discarded.contains(above))
            && (self.args.has("--binary") || !is_binary)
    }

    fn changes(&mut self, root: &Path) -> Result<Rc<[Diffable]>> {
        if let Some((_, known)) = self.call.shell.diffable.iter().find(|(asked, _)| asked == root) {
            return Ok(known.clone());
        }
        self.call.shell.spend(3 * PROCESS_COST)?;
        let found: Rc<[_]> = ask::diffable(root).into();
        self.call.shell.diffable.push((root.into(), found.clone()));
        Ok(found)
    }
}
