//! git. Commands that touch the worktree become file effects, so that one check serves them and `rm`.

mod diff;
mod listing;
mod refs;
mod saving;
mod snapshot;
mod worktree;

use std::path::PathBuf;

pub use snapshot::{is_diff, revert, unpack};

use super::{Args, Call, editor, files};
use crate::gate::effect::{Change, Effect, GitLoss, Reach};
use crate::gate::limits::{PROCESS_COST, Result};
use crate::gate::rule::Rule;
use crate::gate::shell::{Entry, Kind, Machine, Status, absolute};
use crate::gate::value::{self, UNKNOWN};
use crate::gate::{git as ask, wildcard};

const READS: &str = "status log show diff* blame grep ls-* rev-* describe shortlog cat-file for-each-ref show-* \
                     merge-base name-rev count-objects fsck help version whatchanged range-diff cherry check-* \
                     verify-* var config remote archive symbolic-ref bundle format-patch annotate merge-tree lfs";
const WRITES: &str = "pull fetch cherry-pick revert am init notes sparse-checkout maintenance repack \
                      update-index mergetool rerere hash-object write-tree commit-tree pack-refs subtree replace";

/// One git command, in the folder that `-C` leads to.
struct Git<'a, 'c> {
    call: &'a mut Call<'c>,
    args: Args<'a>,
}

pub fn git(call: &mut Call<'_>) -> Result<Status> {
    let global = Args::parse_until(call.words, "-C -c --git-dir --work-tree --namespace", 1);
    let Some((at, _)) = global.origins.first().filter(|_| !global.has("--help --version")) else {
        return call.opaque();
    };
    let (verb, words) = (global.operands[0], &call.words[at + 1..]);
    let mut scope = call.scope.clone();
    let tree = global
        .value("--work-tree")
        .map(String::from)
        .or_else(|| call.shell.scalar("GIT_WORK_TREE", call.scope).filter(|_| scope.is_local()));
    for folder in global.values("-C").chain(tree.as_deref()) {
        scope.cwd = absolute(&scope.cwd, folder).into();
    }
    let valued = match verb {
        "checkout" | "switch" | "worktree" => "-b -B -c -C --orphan --conflict",
        "clone" => "-b --branch -c --depth -o --origin --filter --reference",
        "commit" | "merge" | "stash" => "-m --message -F --file -C --author --date --fixup",
        "clean" => "-e --exclude",
        "restore" => "-s --source",
        "push" => "-o --push-option --repo",
        "rebase" => "-x --exec",
        "apply" => "-p -C --directory --exclude --include",
        "archive" => "--format --prefix -o --output --remote",
        _ => "--format --sort",
    };
    let inner = &mut Call { shell: call.shell, scope: &mut scope, name: "git", words };
    let mut git = Git { call: inner, args: Args::parse(words, valued) };
    let rehearses = git.args.has("--help -h --dry-run")
        || git.args.has("-n") && wildcard::any("clean push rm mv add prune reflog", verb);
    let status = if rehearses { git.call.opaque()? } else { git.run(verb, &global)? };
    (call.scope.saved, call.scope.doubts) = (scope.saved, scope.doubts);
    Ok(status)
}

/// The path in a pathspec that leaves it out.
fn excluded(spec: &str) -> Option<&str> {
    [":!", ":^", ":(exclude)"].iter().find_map(|mark| spec.strip_prefix(mark))
}

impl Git<'_, '_> {
    fn run(&mut self, verb: &str, global: &Args<'_>) -> Result<Status> {
        if wildcard::any(READS, verb) {
            return self.list(verb);
        }
        let lists =
            self.args.operands.is_empty() || self.args.has("-l --list --contains --merged --no-merged");
        let shows = matches!(self.args.operands.first(), Some(&("list" | "show" | "status")));
        if matches!(verb, "branch" | "tag" | "reflog") && lists
            || matches!(verb, "stash" | "worktree" | "reflog" | "submodule") && shows
        {
            return self.list(verb);
        }
        self.call.shell.emit(Effect::Write);
        self.note_index_and_refs(verb);
        match verb {
            "add" | "commit" | "merge" | "stash" => return self.save(verb),
            "reset" | "read-tree" | "checkout-index" => self.reset(verb)?,
            "apply" if self.args.has("--check --cached --stat --numstat --summary") => {}
            "apply" => {
                let strip = self.args.value("-p").and_then(|count| count.parse().ok()).or(Some(1));
                let (folder, reverses) = (self.args.value("--directory"), self.args.has("-R --reverse"));
                editor::apply_diffs(self.call, &self.args.operands, folder.unwrap_or("."), strip, reverses)?;
            }
            "checkout" | "switch" => return self.checkout(verb),
            "restore" => self.restore()?,
            "clean" if self.args.has("-f --force") || self.cleans_unforced(global) => self.clean()?,
            "clean" => {}
            "rm" => self.remove()?,
            "mv" => self.rename()?,
            "worktree" => return self.worktree(),
            "submodule" => self.submodule()?,
            "push" => self.push()?,
            "branch" | "tag" | "update-ref" => self.delete_refs(verb)?,
            "reflog" | "gc" | "prune" | "filter-branch" | "filter-repo" => self.rewrite(verb),
            "clone" => return self.clone_into(),
            "rebase" => {
                for command in self.args.values("-x --exec").collect::<Vec<_>>() {
                    self.call.shell_text(command, self.call.scope.child())?;
                }
            }
            "bisect" if self.args.operands.first() == Some(&"run") => {
                self.call.start(&self.call.words[1..], self.call.scope.clone())?;
            }
            _ if verb == "bisect" || wildcard::any(WRITES, verb) => {}
            _ => return self.alias(verb, global),
        }
        self.call.opaque()
    }

    fn cleans_unforced(&mut self, global: &Args<'_>) -> bool {
        let is_asked =
            self.args.has("-i --interactive") && self.call.scope.stdin().is_some() || global.has("-c");
        let setting = |folder: PathBuf| ask::ask_text(&folder, &["config", "--bool", "clean.requireForce"]);
        is_asked
            || self.call.shell.spend(PROCESS_COST).is_err()
            || self.folder().and_then(setting).as_deref() == Some("false")
    }

    fn alias(&mut self, name: &str, global: &Args<'_>) -> Result<Status> {
        let key = format!("alias.{name}");
        let given =
            global.values("-c").find_map(|pair| pair.strip_prefix(&key)?.strip_prefix('=')).map(String::from);
        self.call.shell.spend(PROCESS_COST)?;
        let Some(text) = given.or_else(|| ask::ask_text(&self.folder()?, &["config", "--get", &key])) else {
            return self.call.opaque();
        };
        let mut child = self.call.scope.child();
        child.arguments = std::iter::once(key).chain(self.call.words.iter().cloned()).collect();
        let command = text.strip_prefix('!').map_or_else(|| format!("git {text}"), String::from);
        self.call.shell_text(&format!("{command} \"$@\""), child)
    }

    fn clone_into(&mut self) -> Result<Status> {
        let named = self.args.operands.first().map(|url| value::base_name(url).trim_end_matches(".git"));
        let Some(folder) = self.args.operands.get(1).copied().or(named) else { return self.call.opaque() };
        self.make_checkout(folder)
    }

    fn make_checkout(&mut self, folder: &str) -> Result<Status> {
        self.call.change(folder, Change::Create)?;
        if self.call.shell.kind(folder, self.call.scope) == Some(Kind::Missing) {
            files::expect_folder(self.call, folder);
            if let Some(marker) = self.call.shell.local_path(&format!("{folder}/.git"), true, self.call.scope)
            {
                self.call.shell.view.put(marker, Entry::Folder);
            }
        }
        self.call.opaque()
    }

    fn folder(&mut self) -> Option<PathBuf> {
        self.call.shell.local_path(".", true, self.call.scope)
    }

    /// The top of the worktree, where this is a repository on this disk.
    fn root(&mut self) -> Option<PathBuf> {
        let folder = self.folder()?;
        let view = &mut self.call.shell.view;
        let is_root = |folder: &&std::path::Path| view.kind(&folder.join(".git")) != Kind::Missing;
        folder.ancestors().find(is_root).map(PathBuf::from)
    }

    /// Applies a change to what the pathspecs name, or to the whole worktree when there are none.
    fn change(&mut self, pathspecs: &[&str], change: &Change, mut reach: Reach) -> Result<()> {
        let Some(root) = self.root() else {
            // Outside a repository git does nothing. Elsewhere, there is no telling what is unsaved.
            let is_unseen = self.folder().is_none();
            return if is_unseen { self.call.change(".", change.clone()) } else { Ok(()) };
        };
        for spec in pathspecs.iter().filter_map(|spec| excluded(spec)) {
            reach.except.extend(
                self.call.shell.local_path(spec, false, self.call.scope).map(|path| value::from_path(&path)),
            );
        }
        let mut included: Vec<_> =
            pathspecs.iter().filter(|spec| excluded(spec).is_none()).map(|spec| spec.to_string()).collect();
        if included.is_empty() {
            included.push(":/".into());
        }
        if self.args.has("--recurse-submodules") {
            included.extend(ask::submodules(&root).iter().map(|path| value::from_path(path)));
        }
        for spec in included {
            let spec = match spec.strip_prefix(':') {
                Some(rest) => format!("{}/{}", value::from_path(&root), rest.strip_prefix('/').unwrap_or("")),
                None => spec,
            };
            let (mut reach, mut path) = (reach.clone(), spec.as_str());
            if wildcard::is_pattern(&spec)
                && self.call.shell.kind(&spec, self.call.scope) == Some(Kind::Missing)
            {
                let fixed = &spec[..spec.find(['*', '?', '[']).unwrap_or(0)];
                let (folder, pattern) = spec.split_at(fixed.rfind('/').map_or(0, |at| at + 1));
                path = if folder.is_empty() { "." } else { folder };
                let base = self.call.shell.local_path(path, true, self.call.scope);
                reach.only =
                    base.map(|base| format!("{}/{pattern}", wildcard::quote(&base.to_string_lossy())));
            }
            self.call.shell.change_part(path, change.clone(), reach, self.call.scope)?;
        }
        Ok(())
    }

    fn lose(&mut self, loss: GitLoss, rule: Rule) -> Result<()> {
        let root = self.root().map(|root| self.call.shell.view.entry(&root));
        let processes = if matches!(loss, GitLoss::Stash(_)) { 12 } else { 1 };
        self.call.shell.spend(processes * PROCESS_COST)?;
        match root {
            Some(Entry::Moved(folder)) => self.call.shell.emit(Effect::Git { folder, loss }),
            _ if matches!(loss, GitLoss::LeasedPush { .. }) => {
                self.call.shell.hazard(rule, "", Some("git push"))
            }
            None if self.folder().is_none() && !matches!(self.call.scope.machine, Machine::Throwaway(_)) => {
                self.call.shell.hazard(rule, value::display(UNKNOWN), Some("git status"));
            }
            _ => {}
        }
        Ok(())
    }
}
