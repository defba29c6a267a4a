//! git commands that throw away changes in a worktree.

use std::rc::Rc;

use super::super::copy::{self, Transfer};
use super::Git;
use crate::gate::effect::{Change, Reach};
use crate::gate::limits::Result;
use crate::gate::shell::{Kind, Status};
use crate::gate::value::{self, UNKNOWN};
use crate::gate::{git as ask, wildcard};

impl Git<'_, '_> {
    pub(super) fn reset(&mut self, verb: &str) -> Result<()> {
        let discards = match verb {
            "reset" => self.args.has("--hard --har"),
            "read-tree" => self.args.has("--reset") && self.args.has("-u"),
            _ => self.args.has("-f --force") && !self.args.has("--prefix"),
        };
        let saved = self.call.scope.saved.clone();
        if self.args.has("--merge") {
            let was_added = saved.added_tracked || !saved.added_paths.is_empty();
            self.change(&[], &Change::Discard, Reach { unstaged: was_added, ..Reach::TRACKED })?;
        }
        if !discards {
            if !self.args.has("--soft") {
                self.unstage();
            }
            // Undoing a commit that this line made leaves its changes unsaved again.
            let saved = Rc::make_mut(&mut self.call.scope.saved);
            (saved.committed_tracked, saved.committed_untracked) = (false, false);
            (saved.committed_paths, saved.committed_folders, saved.tracked_paths) = Default::default();
            return Ok(());
        }
        // Files that the line has added, and not committed, go as well.
        for pattern in saved.added_paths.iter().filter(|_| verb != "checkout-index") {
            self.change(&[&wildcard::unquote(pattern)], &Change::Discard, Reach::TRACKED)?;
        }
        let paths = if verb == "checkout-index" { self.args.operands.clone() } else { Vec::new() };
        self.change(&paths, &Change::Discard, Reach::TRACKED)
    }

    pub(super) fn checkout(&mut self, verb: &str) -> Result<Status> {
        let operands = self.args.operands.clone();
        operands.iter().for_each(|operand| self.call.shell.depends_on(operand));
        let new_branch = self.args.value("-b -B -c -C --orphan");
        let is_path = |git: &mut Self, word: &str| match git.call.shell.kind(word, git.call.scope) {
            Some(Kind::Missing) => wildcard::is_pattern(word) || word.starts_with(':'),
            Some(_) => true,
            None => word == ".",
        };
        let first_path = match (self.args.dashes, operands.first()) {
            _ if verb == "switch" || new_branch.is_some() => operands.len(),
            (Some(at), _) => at,
            (None, Some(first)) => usize::from(!is_path(self, first)),
            (None, None) => 0,
        };
        let paths = &operands[first_path..];
        if !paths.is_empty() || self.args.has("--pathspec-from-file") {
            self.change(paths, &Change::Discard, Reach { staged: first_path > 0, ..Reach::TRACKED })?;
        } else if self.args.has("-f --force --discard-changes") {
            self.change(&[], &Change::Discard, Reach::TRACKED)?;
        }
        if let Some(branch) = new_branch.or(operands.first().copied()).filter(|_| paths.is_empty()) {
            Rc::make_mut(&mut self.call.scope.saved).branch = Some(branch.into());
        }
        self.call.opaque()
    }

    pub(super) fn restore(&mut self) -> Result<()> {
        let staged = self.args.has("-S --staged");
        if staged {
            self.unstage();
        }
        if staged && !self.args.has("-W --worktree")
            || self.args.operands.is_empty() && !self.args.has("--pathspec-from-file")
        {
            return Ok(());
        }
        self.change(&self.args.operands.clone(), &Change::Discard, Reach { staged, ..Reach::TRACKED })
    }

    pub(super) fn clean(&mut self) -> Result<()> {
        let added = self.call.scope.saved.added_untracked;
        let reach = Reach {
            unstaged: false,
            staged: false,
            untracked: !self.args.has("-X") && !added,
            ignored: self.args.has("-x -X"),
            only: None,
            except: self
                .args
                .values("-e --exclude")
                .filter(|_| !self.args.has("-X"))
                .map(|name| value::base_name(name).into())
                .collect(),
        };
        let paths = if self.args.operands.is_empty() { vec!["."] } else { self.args.operands.clone() };
        self.change(&paths, &Change::Discard, reach)
    }

    pub(super) fn remove(&mut self) -> Result<()> {
        let paths = self.args.operands.clone();
        match (self.args.has("--cached") || paths.is_empty(), self.args.has("-f --force")) {
            (true, _) => {
                self.unstage();
                Ok(())
            }
            (false, true) => self.change(&paths, &Change::Discard, Reach::TRACKED),
            // Without force git refuses to lose anything, but the files do go.
            (false, false) => self.change(&paths, &Change::MoveAway, Reach::TRACKED),
        }
    }

    pub(super) fn rename(&mut self) -> Result<()> {
        let operands = self.args.operands.clone();
        let Some((target, sources)) = operands.split_last() else { return Ok(()) };
        let how = Transfer { moves: true, spares: !self.args.has("-f --force"), ..Transfer::default() };
        let is_folder = self.call.shell.kind(target, self.call.scope) == Some(Kind::Folder);
        sources.iter().try_for_each(|source| {
            let landing =
                if is_folder { format!("{target}/{}", value::base_name(source)) } else { target.to_string() };
            copy::transfer(self.call, source, &landing, &how)
        })
    }

    pub(super) fn worktree(&mut self) -> Result<Status> {
        match self.args.operands[..] {
            ["add", folder, ..] => return self.make_checkout(folder),
            ["remove", name] => {
                // A worktree may be named by the end of its path.
                let all = self.root().map(|root| ask::worktrees(&root)).unwrap_or_default();
                let folder = all
                    .iter()
                    .find(|path| path.ends_with(name))
                    .map_or(name.into(), |path| value::from_path(path));
                let force = self.args.has("-f --force");
                let reach = Reach { unstaged: force, staged: force, untracked: force, ..Reach::ALL };
                self.call.shell.change_part(&folder, Change::Delete, reach, self.call.scope)?;
            }
            _ => {}
        }
        self.call.opaque()
    }

    pub(super) fn submodule(&mut self) -> Result<()> {
        let all = self.root().map_or(vec![UNKNOWN.into()], |root| {
            ask::submodules(&root).iter().map(|path| value::from_path(path)).collect()
        });
        let operands = self.args.operands.clone();
        let named: Vec<_> = operands
            .iter()
            .skip(1)
            .filter_map(|path| self.call.shell.local_path(path, true, self.call.scope))
            .collect();
        let is_named = |folder: &&String| {
            named.is_empty() || named.iter().any(|path| std::path::Path::new(folder).starts_with(path))
        };
        match operands.first() {
            Some(&"foreach") => {
                let command =
                    self.call.words[self.args.origins.get(1).map_or(0, |origin| origin.0)..].join(" ");
                for folder in all.iter().filter(|_| operands.len() > 1) {
                    let mut child = self.call.scope.child();
                    child.cwd = folder.as_str().into();
                    self.call.shell_text(&command, child)?;
                }
            }
            Some(&verb @ ("deinit" | "update")) if self.args.has("-f --force") => {
                let (change, reach) = if verb == "deinit" {
                    (Change::Delete, Reach::ALL)
                } else {
                    (Change::Discard, Reach::TRACKED)
                };
                for folder in all.iter().filter(is_named) {
                    self.call.shell.change_part(folder, change.clone(), reach.clone(), self.call.scope)?;
                }
            }
            _ => {}
        }
        Ok(())
    }
}
