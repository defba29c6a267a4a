//! What one possible state of a line has put out of harm's way.

use std::path::{Path, PathBuf};
use std::rc::Rc;

use super::{Scope, Shell};
use crate::gate::value;

/// A bit for each path that [`Shell::path_number`] has numbered, so that a state stays cheap to copy.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(super) struct PathSet(Vec<u64>);

impl PathSet {
    fn insert(&mut self, number: usize) {
        self.0.resize(self.0.len().max(number / 64 + 1), 0);
        self.0[number / 64] |= 1 << (number % 64);
    }

    fn shared_with(&self, other: &Self) -> Self {
        Self(self.0.iter().zip(&other.0).map(|(ours, theirs)| ours & theirs).collect())
    }
}

/// What the line itself has put into git, or otherwise out of harm's way.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Saved {
    /// Real paths that were moved or copied whole.
    pub(super) rescued: PathSet,
    /// Real files that were written anew from their own content, so that a backup of them may go.
    pub(super) restored: PathSet,
    /// Rescued by a diff that lacks their staged changes.
    pub(super) half_rescued: PathSet,
    /// What the line has created outside the disk, as the command that did it.
    pub created: Vec<String>,
    /// The index may no longer be the one on disk.
    pub has_staged: bool,
    pub repository: PathBuf,
    /// A test has shown that there are no such changes.
    pub nothing_staged: bool,
    pub nothing_unstaged: bool,
    pub added_tracked: bool,
    pub added_untracked: bool,
    /// At least some untracked files were added, and so a hard reset deletes them.
    pub may_have_added: bool,
    pub added_paths: Vec<String>,
    /// Unlike a file, a folder may hold ignored files, which stay unsaved.
    pub added_folders: Vec<PathBuf>,
    pub committed_tracked: bool,
    pub committed_untracked: bool,
    pub committed_paths: Vec<String>,
    pub committed_folders: Vec<PathBuf>,
    /// Committed or stashed by name, which works only if git tracks them.
    pub tracked_paths: Vec<String>,
    /// For each stash that the line made, the newest last: whether it took untracked files.
    pub stashes: Vec<bool>,
    pub partial_stash: bool,
    pub applied_stash: Option<String>,
    /// The refs of the last merge.
    pub merged: Vec<String>,
    pub branch: Option<String>,
    /// The one branch that has a commit which the line made.
    pub sole_branch: Option<String>,
}

impl Saved {
    /// What was done in another repository says nothing about the one at `root`.
    pub fn in_repository(&self, root: &Path) -> Self {
        if self.repository == root {
            return self.clone();
        }
        Self { repository: root.into(), branch: self.branch.clone(), ..self.outside_git(self) }
    }

    /// What is sure in both states.
    pub(super) fn shared(this: &Rc<Self>, other: &Rc<Self>) -> Rc<Self> {
        if this == other { this.clone() } else { this.outside_git(other).into() }
    }

    fn outside_git(&self, other: &Self) -> Self {
        let rescued = self.rescued.shared_with(&other.rescued);
        let agree = self.half_rescued == other.half_rescued;
        Self {
            half_rescued: if agree { self.half_rescued.clone() } else { rescued.clone() },
            rescued,
            restored: self.restored.shared_with(&other.restored),
            created: if self.created == other.created { self.created.clone() } else { Vec::new() },
            has_staged: self.has_staged || other.has_staged,
            ..Self::default()
        }
    }
}

impl Shell {
    fn path_number(&mut self, path: &Path) -> usize {
        let next = self.path_numbers.len();
        *self.path_numbers.entry(value::from_path(path)).or_insert(next)
    }

    fn is_in(&mut self, set: &PathSet, path: &Path) -> bool {
        let number = self.path_number(path);
        set.0.get(number / 64).is_some_and(|bits| bits >> (number % 64) & 1 == 1)
    }

    pub fn rescue(&mut self, path: &Path, scope: &mut Scope) {
        Rc::make_mut(&mut scope.saved).rescued.insert(self.path_number(path));
    }

    pub fn rescue_no_staged_change(&mut self, path: &Path, scope: &mut Scope) {
        Rc::make_mut(&mut scope.saved).half_rescued.insert(self.path_number(path));
    }

    pub(super) fn is_rescued(&mut self, path: &Path, with_staged: bool, saved: &Saved) -> bool {
        self.is_in(&saved.rescued, path) && !(with_staged && self.is_in(&saved.half_rescued, path))
    }

    /// The file has its content back, if the steps that it `needs` have worked.
    pub(super) fn restore(&mut self, path: &Path, needs: u64, scope: &mut Scope) {
        let number = self.path_number(path);
        self.restore_needs.resize(self.restore_needs.len().max(number + 1), 0);
        self.restore_needs[number] = needs;
        Rc::make_mut(&mut scope.saved).restored.insert(number);
    }

    pub(super) fn is_restored(&mut self, path: &Path, scope: &Scope) -> bool {
        let number = self.path_number(path);
        self.is_in(&scope.saved.restored, path) && scope.doubts.spare(self.restore_needs[number])
    }
}
