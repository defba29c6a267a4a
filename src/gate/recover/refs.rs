//! Whether dropping a stash or a ref, or pushing over one, loses commits.

use std::path::Path;

use crate::gate::effect::GitLoss;
use crate::gate::git::{self, ask, ask_text};
use crate::gate::place::{Places, Zone};
use crate::gate::rule::Rule;
use crate::gate::value;

pub fn check(root: &Path, loss: &GitLoss, places: &Places) -> Option<(Rule, String)> {
    match loss {
        GitLoss::LeasedPush { target, current } => {
            let on_disk = git::current_branch(root);
            let (target, current) =
                (target.as_ref().or(on_disk.as_ref()), current.as_ref().or(on_disk.as_ref()));
            let defaults =
                ask_text(root, &["for-each-ref", "--format=%(symref:lstrip=3)", "refs/remotes/*/HEAD"]);
            let is_default = |name: &str| {
                ["main", "master"].contains(&name)
                    || defaults.iter().flat_map(|text| text.lines()).any(|line| line == name)
            };
            let is_own =
                target == current && target.is_some_and(|name| value::is_known(name) && !is_default(name));
            (!is_own).then(|| (Rule::RemoteHistory, value::display(target.map_or("", |name| name))))
        }
        _ if places.zone(root) == Zone::Temp => None,
        GitLoss::Stash(Some(name)) if !value::is_known(name) => Some((Rule::Stash, value::display(name))),
        GitLoss::Stash(name) => {
            let all = ask_text(root, &["stash", "list", "--format=%gd"])?;
            let dropped = all
                .lines()
                .filter(|stash| name.as_ref().is_none_or(|name| name.ends_with(stash) || name == "stash"));
            dropped
                .enumerate()
                .find(|(at, stash)| *at >= 8 || !was_applied(root, stash))
                .map(|(_, stash)| (Rule::Stash, stash.into()))
        }
        GitLoss::Refs(names) if names.iter().all(|name| value::is_known(name)) => {
            let excluded: Vec<_> = names.iter().map(|name| format!("--exclude={name}")).collect();
            let mut args = vec!["rev-list", "--ignore-missing", "--max-count=1"];
            args.extend(names.iter().map(String::as_str).filter(|name| !name.starts_with('-')));
            args.push("--not");
            args.extend(excluded.iter().map(String::as_str).chain(["--glob=refs/*", "--"]));
            let only_here = ask_text(root, &args).is_none_or(|commits| !commits.is_empty());
            only_here.then(|| (Rule::Branch, names.join(", ")))
        }
        GitLoss::Refs(_) => Some((Rule::Branch, value::display(value::UNKNOWN))),
    }
}

/// The worktree has the stash's changes, or git's last merge was this stash meeting a conflict.
fn was_applied(root: &Path, stash: &str) -> bool {
    let show = ["stash", "show", "--include-untracked", "--no-ext-diff", "--no-textconv", "--no-color"];
    let patch =
        ask(root, show.iter().chain(&["--binary", "--src-prefix=a/", "--dst-prefix=b/", "-p", stash]));
    if patch.is_some_and(|patch| git::accepts(root, &["apply", "--reverse", "--check"], &patch)) {
        return true;
    }
    let Some(files) =
        ask_text(root, &[&show[..], &["--name-only", stash]].concat()).filter(|_| stash == "stash@{0}")
    else {
        return false;
    };
    let search = ["--literal-pathspecs", "grep", "-q", "^>>>>>>> Stashed changes", "AUTO_MERGE", "--"];
    ask(root, search.into_iter().chain(files.lines().take(64))).is_some()
}
