//! Asks whether each effect can be taken back. Git is run only here, once for each repository concerned.

mod outside;
mod refs;
mod repository;
mod walk;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

pub use walk::{Lost, MOST_FILES};

use super::effect::{Act, Change, Effect, Reach};
use super::place::{Places, Zone};
use super::rule::Rule;
use super::{git, names};
use crate::project::git_root;

/// Past this many repositories in one line, git is not asked, and so every file is unsaved.
const MOST_REPOSITORIES: usize = 64;

/// An effect that cannot be taken back.
pub struct Loss<'a> {
    pub act: &'a Act,
    pub rule: Rule,
    pub detail: String,
    pub lost: Lost,
}

/// A destructive change to a path, which git or the disk must explain.
#[derive(Clone, Copy)]
struct Question<'a, 'p> {
    act: &'a Act,
    path: &'p Path,
    reach: &'a Reach,
}

pub fn assess<'a>(acts: &'a [Act], places: &Places) -> Vec<Loss<'a>> {
    let mut losses = Vec::new();
    let mut by_repository: BTreeMap<PathBuf, Vec<(&Act, PathBuf, &Reach)>> = BTreeMap::new();
    let mut walker = walk::Walker::default();
    for act in acts {
        let mut lose = |rule, detail, lost| losses.push(Loss { act, rule, detail, lost });
        match &act.effect {
            Effect::Run | Effect::Write | Effect::WriteSomewhere => {}
            Effect::Hazard { rule, detail, .. } => lose(*rule, detail.clone(), Lost::default()),
            Effect::Git { folder, loss } => {
                if let Some((rule, detail)) = refs::check(folder, loss, places) {
                    lose(rule, detail, Lost::default());
                }
            }
            Effect::File { path, change, reach } => match outside::check(path, change, reach, places) {
                outside::Answer::Harmless => {}
                outside::Answer::Lost(rule) => lose(rule, path.display().to_string(), Lost::default()),
                outside::Answer::DependsOnContent => match repository_of(path) {
                    Some(root)
                        if *change == Change::Delete
                            && root == path
                            && root.join(".git").is_dir()
                            && !reach.spares(&root.join(".git")) =>
                    {
                        lose(Rule::Repository, root.join(".git").display().to_string(), Lost::default());
                    }
                    Some(root) => {
                        if *change == Change::Delete && path.is_dir() {
                            for inner in repositories_inside(path, root, places) {
                                by_repository.entry(inner.clone()).or_default().push((act, inner, reach));
                            }
                        }
                        by_repository.entry(root.into()).or_default().push((act, path.clone(), reach));
                    }
                    None => {
                        let mut lost = Lost::default();
                        walker.collect(path, reach, names::is_cache, &mut lost);
                        if lost.is_something() {
                            lose(
                                rule_for(path, &lost, Rule::UnsavedFiles, places),
                                lost.describe(&places.project),
                                lost,
                            );
                        }
                    }
                },
            },
        }
    }
    for (number, (root, asked)) in by_repository.iter().enumerate() {
        let questions: Vec<_> =
            asked.iter().map(|(act, path, reach)| Question { act, path, reach }).collect();
        for (question, rule, lost) in
            repository::check(root, &questions, number < MOST_REPOSITORIES, &mut walker)
        {
            let rule = rule_for(question.path, &lost, rule, places);
            losses.push(Loss { act: question.act, rule, detail: lost.describe(&places.project), lost });
        }
    }
    losses
}

/// The submodules and the project's other worktrees at or below `path`, of which `root`'s git knows nothing.
fn repositories_inside(path: &Path, root: &Path, places: &Places) -> Vec<PathBuf> {
    let worktrees = places.roots_of(Zone::Project).filter(|worktree| *worktree != root).map(PathBuf::from);
    let (mut found, mut pending) = (Vec::new(), [git::submodules(root), worktrees.collect()].concat());
    while let Some(inner) = pending.pop() {
        if inner.starts_with(path) {
            pending.extend(git::submodules(&inner));
            found.push(inner);
        }
    }
    found
}

/// A link to a repository is not in that repository.
pub fn repository_of(path: &Path) -> Option<&Path> {
    git_root(if path.is_symlink() { path.parent()? } else { path })
}

fn rule_for(path: &Path, lost: &Lost, in_project: Rule, places: &Places) -> Rule {
    match places.zone(path) {
        Zone::Project if lost.has_repository => Rule::Repository,
        Zone::Project => in_project,
        _ => Rule::OutsideFiles,
    }
}
