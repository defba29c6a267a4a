//! `add`, `commit`, `merge` and `stash`: what they save cannot be lost later in the same line.

use std::rc::Rc;

use super::{Git, excluded};
use crate::gate::effect::{Change, GitLoss, Reach};
use crate::gate::limits::Result;
use crate::gate::rule::Rule;
use crate::gate::shell::{Saved, Status};
use crate::gate::{value, wildcard};

const MOST_PATHS: usize = 256;
const TOP_STASH: &str = "stash@{0}";

impl Git<'_, '_> {
    pub(super) fn save(&mut self, verb: &str) -> Result<Status> {
        let root = self.root().unwrap_or_default();
        let mut saved = self.call.scope.saved.in_repository(&root);
        let operands = self.args.operands.clone();
        let paths: Vec<_> = operands
            .iter()
            .filter_map(|path| self.call.shell.local_path(path, false, self.call.scope))
            .collect();
        let leaves_out = operands.iter().any(|spec| excluded(spec).is_some());
        let names_all = paths.contains(&root) && !leaves_out;
        let is_whole = operands.is_empty() || names_all;
        let patterns = paths.iter().map(|path| wildcard::quote(&value::from_path(path)));
        let hooks = [".git/hooks/pre-commit", ".git/hooks/commit-msg", ".husky"];
        self.call.shell.may_not_save =
            verb == "merge" || verb == "commit" && hooks.iter().any(|hook| root.join(hook).exists());
        if verb == "commit" {
            saved.sole_branch = saved.branch.clone();
        }
        match verb {
            "merge" => saved.merged = operands.iter().map(|branch| format!("refs/heads/{branch}")).collect(),
            _ if self.args.has("-p --patch -N --intent-to-add") => {}
            "add" if is_whole && (!operands.is_empty() || self.args.has("-A --all -u --update")) => {
                saved.added_tracked = true;
                saved.added_untracked |= !self.args.has("-u --update");
                saved.may_have_added |= saved.added_untracked;
            }
            "add" if leaves_out => saved.may_have_added = true,
            "add" if saved.added_paths.len() + saved.added_folders.len() + paths.len() > MOST_PATHS => {}
            "add" => {
                let files = patterns.zip(&paths).filter(|(_, path)| path.is_file());
                saved.added_paths.extend(files.map(|(pattern, _)| pattern));
                let takes_new = !self.args.has("-u --update");
                saved.added_folders.extend(paths.iter().filter(|path| takes_new && path.is_dir()).cloned());
            }
            "commit" if operands.is_empty() => {
                saved.committed_tracked |= saved.added_tracked || self.args.has("-a --all");
                saved.committed_untracked |= saved.added_untracked;
                saved.committed_paths.append(&mut saved.added_paths);
                saved.committed_folders.append(&mut saved.added_folders);
            }
            "commit" => saved.tracked_paths.extend(patterns.take(MOST_PATHS)),
            _ => {
                let pushes = operands.first() == Some(&"push") || self.args.dashes == Some(0);
                saved.tracked_paths = patterns
                    .filter(|_| pushes && !leaves_out && !self.args.has("-k --keep-index -S --staged"))
                    .take(MOST_PATHS)
                    .collect();
                return self.stash(saved, names_all);
            }
        }
        self.call.scope.saved = Rc::new(saved);
        self.call.opaque()
    }

    /// What any command that writes may have done, whatever else is known of it.
    pub(super) fn note_index_and_refs(&mut self, verb: &str) {
        let stages = wildcard::any("add mv rm reset update-index merge cherry-pick revert", verb)
            && !self.args.has("--hard")
            || self.args.has("--cached --index --staged -3 --3way");
        let shares_commits = match verb {
            "checkout" | "switch" => self.args.has("-b -B -c -C"),
            "branch" => !self.args.has("-d -D --delete"),
            _ => !wildcard::any("add commit stash restore clean pull fetch", verb),
        };
        let saved = Rc::make_mut(&mut self.call.scope.saved);
        saved.has_staged |= stages;
        saved.nothing_staged &= !stages;
        saved.sole_branch.take_if(|_| shares_commits);
    }

    /// Something may have left the index, so what the line has added is no longer sure to be committed.
    pub(super) fn unstage(&mut self) {
        let saved = Rc::make_mut(&mut self.call.scope.saved);
        (saved.added_tracked, saved.added_untracked, saved.added_paths, saved.added_folders) =
            Default::default();
        saved.may_have_added &= !self.args.operands.is_empty();
    }

    fn stash(&mut self, mut saved: Saved, names_all: bool) -> Result<Status> {
        let operands = self.args.operands.clone();
        let action = operands.first().copied().filter(|_| self.args.dashes != Some(0)).unwrap_or("push");
        let named = operands.get(1).map_or(TOP_STASH.into(), |name| match name.parse::<u32>() {
            Ok(number) => format!("stash@{{{number}}}"),
            Err(_) => name.to_string(),
        });
        let mut dropped = Vec::new();
        match action {
            "push" | "save" => {
                let has_paths = action == "push" && !names_all && operands.iter().any(|word| *word != "push");
                if has_paths || self.args.has("-k --keep-index -S --staged") {
                    saved.partial_stash = true;
                } else {
                    saved
                        .stashes
                        .push(self.args.has("-u --include-untracked -a --all") || saved.added_untracked);
                }
                saved.applied_stash = None;
            }
            "pop" => (saved.partial_stash, _) = (false, saved.stashes.pop()),
            "apply" => (saved.applied_stash, self.call.shell.may_not_save) = (Some(named), true),
            "drop" if saved.applied_stash.as_ref() == Some(&named) => {
                (saved.applied_stash, _) = (None, saved.stashes.pop())
            }
            "drop" if named == TOP_STASH && (saved.partial_stash || !saved.stashes.is_empty()) => {
                dropped.push(saved.stashes.pop().unwrap_or(true));
            }
            "drop" => self.lose(GitLoss::Stash(Some(named)), Rule::Stash)?,
            "clear" => {
                dropped = std::mem::take(&mut saved.stashes);
                dropped.extend(saved.partial_stash.then_some(true));
                self.lose(GitLoss::Stash(None), Rule::Stash)?;
            }
            _ => {}
        }
        self.call.scope.saved = Rc::new(saved);
        // A stash that this line made holds just what is unsaved on disk now.
        if !dropped.is_empty() {
            self.change(
                &[],
                &Change::Discard,
                Reach { untracked: dropped.contains(&true), ..Reach::TRACKED },
            )?;
        }
        self.call.opaque()
    }
}
