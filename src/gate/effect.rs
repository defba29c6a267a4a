//! What a call would do, with every spelling gone. The interpreter writes this list; the recoverability
//! check and the policy read it.

use std::cell::Cell;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use super::rule::Rule;
use super::{value, wildcard};

#[derive(Debug)]
pub struct Act {
    pub by: Rc<Invocation>,
    pub effect: Effect,
}

/// One parsed command, and the one that started it.
#[derive(Debug, Default)]
pub struct Invocation {
    pub text: String,
    /// Something feeds it, so its text does not say all that it does.
    pub has_input: Cell<bool>,
    pub parent: Option<Rc<Invocation>>,
}

impl Invocation {
    /// The text of this command and of each one around it.
    pub fn chain(&self) -> impl Iterator<Item = &str> {
        std::iter::successors(Some(self), |command| command.parent.as_deref()).map(|command| &*command.text)
    }
}

#[derive(Debug)]
pub enum Effect {
    Run,
    /// `path` is on this machine, with its links resolved.
    File {
        path: PathBuf,
        change: Change,
        reach: Reach,
    },
    /// A loss that depends on the refs of the repository around `folder`.
    Git {
        folder: PathBuf,
        loss: GitLoss,
    },
    /// A write that loses nothing and has no path, such as a commit or an `INSERT`.
    Write,
    /// A write that loses nothing, to a path that cannot be worked out.
    WriteSomewhere,
    /// A loss that no local fact can excuse.
    Hazard {
        rule: Rule,
        detail: String,
        instead: Option<String>,
    },
}

#[derive(Clone, Debug, PartialEq)]
pub enum Change {
    Delete,
    /// Git puts back what it has.
    Discard,
    /// With the new content, where that is known.
    Replace(Option<Rc<str>>),
    Edit(Option<Rc<str>>),
    Append,
    Create,
    MoveAway,
    /// `sweeping` when it is recursive, or locks the owner out.
    Permissions {
        sweeping: bool,
    },
}

impl Change {
    pub fn destroys(&self) -> bool {
        matches!(self, Self::Delete | Self::Discard | Self::Replace(_))
    }
}

/// Which of the files at or below a path a change takes.
#[derive(Clone, Debug, PartialEq)]
pub struct Reach {
    pub unstaged: bool,
    pub staged: bool,
    pub untracked: bool,
    pub ignored: bool,
    /// A wildcard for whole paths.
    pub only: Option<String>,
    /// Wildcards for names or whole paths. A folder spares what is in it.
    pub except: Vec<String>,
}

impl Reach {
    pub const ALL: Self =
        Self { unstaged: true, staged: true, untracked: true, ignored: true, only: None, except: Vec::new() };
    pub const TRACKED: Self = Self {
        unstaged: true,
        staged: true,
        untracked: false,
        ignored: false,
        only: None,
        except: Vec::new(),
    };

    pub fn takes_something(&self) -> bool {
        self.unstaged || self.staged || self.untracked || self.ignored
    }

    pub fn spares(&self, path: &Path) -> bool {
        let spared = |path: &Path| {
            let text = path.to_string_lossy();
            let hit = |p: &String| {
                wildcard::matches(p, if p.starts_with('/') { &text } else { value::base_name(&text) })
            };
            self.except.iter().any(hit)
        };
        !self.except.is_empty() && path.ancestors().any(spared)
    }

    pub fn takes(&self, file: &Path) -> bool {
        self.only.as_ref().is_none_or(|only| wildcard::matches(only, &file.to_string_lossy()))
            && !self.spares(file)
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum GitLoss {
    /// One stash, or all of them.
    Stash(Option<String>),
    /// Refs that are deleted together.
    Refs(Vec<String>),
    /// `push --force-with-lease`. `None` stands for the branch that is checked out on disk.
    LeasedPush { target: Option<String>, current: Option<String> },
}
