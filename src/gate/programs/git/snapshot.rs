//! The output of `git archive` and `git diff`, which other programs can lay over the worktree.
//!
//! It stands in the text as one unknown line that says what was asked for, so it survives pipes and files.

use super::{Args, Call, Git};
use crate::gate::effect::{Change, Reach};
use crate::gate::limits::Result;
use crate::gate::shell::Kind;
use crate::gate::value::{self, UNKNOWN};

const SEPARATOR: &str = "\u{1f}";

struct Snapshot<'a> {
    folder: &'a str,
    prefix: &'a str,
    paths: Vec<&'a str>,
}

impl Git<'_, '_> {
    /// What the command prints. A diff counts only if one of its sides is the worktree.
    pub(super) fn snapshot(&mut self, verb: &str) -> Option<String> {
        let operands = self.args.operands.clone();
        let mut is_revision =
            |word: &&&str| self.call.shell.kind(word, self.call.scope) == Some(Kind::Missing);
        let revisions = match verb {
            "archive" if !self.args.has("--remote") => operands.len().min(1),
            "diff" if !self.args.has("--cached --staged --no-index --name-only") => self
                .args
                .dashes
                .unwrap_or_else(|| operands.iter().take(2).take_while(&mut is_revision).count()),
            "diff" if self.args.has("--cached --staged") && !self.args.has("--name-only") => {
                return self.snapshot_of("staged", &[]);
            }
            _ => return None,
        };
        let (revisions, paths) = operands.split_at(revisions);
        if revisions.len() > 1 || revisions.iter().any(|revision| revision.contains("..")) {
            return None;
        }
        self.snapshot_of(verb, paths)
    }

    fn snapshot_of(&mut self, verb: &str, paths: &[&str]) -> Option<String> {
        let folder = self.folder().map_or(UNKNOWN.into(), |folder| value::from_path(&folder));
        let head = [UNKNOWN, verb, &folder, self.args.value("--prefix").unwrap_or_default()];
        Some([&head, paths].concat().join(SEPARATOR) + "\n")
    }
}

impl<'a> Snapshot<'a> {
    fn read(text: &'a str, verb: &str) -> Option<Self> {
        let fields = text.strip_prefix(UNKNOWN)?.strip_prefix(SEPARATOR)?.lines().next()?;
        let mut fields = fields.split(SEPARATOR);
        fields.next().filter(|found| *found == verb)?;
        Some(Self { folder: fields.next()?, prefix: fields.next()?, paths: fields.collect() })
    }

    fn discard(&self, call: &mut Call<'_>, paths: &[&str]) -> Result<()> {
        let mut scope = call.scope.clone();
        if scope.is_local() {
            scope.cwd = self.folder.into();
        }
        let call = &mut Call { shell: call.shell, scope: &mut scope, name: "git", words: &[] };
        Git { call, args: Args::default() }.change(paths, &Change::Discard, Reach::TRACKED)
    }
}

pub fn is_diff(text: &str) -> bool {
    Snapshot::read(text, "diff").or_else(|| Snapshot::read(text, "staged")).is_some()
}

/// `text` is applied in reverse.
pub fn revert(call: &mut Call<'_>, text: &str) -> Result<()> {
    Snapshot::read(text, "diff").map_or(Ok(()), |diff| diff.discard(call, &diff.paths))
}

/// `members` of the archive `text` are written into `folder`, less `skipped` leading folders.
pub fn unpack(call: &mut Call<'_>, text: &str, folder: &str, skipped: usize, members: &[&str]) -> Result<()> {
    let Some(archive) = Snapshot::read(text, "archive") else { return Ok(()) };
    let prefix: Vec<_> = archive.prefix.split_terminator('/').collect();
    let top = prefix.get(skipped..).map(|rest| format!("{folder}/{}", rest.join("/")));
    let top = top.and_then(|top| call.shell.local_path(&top, true, call.scope));
    if top.is_none_or(|top| value::from_path(&top) != archive.folder) {
        return Ok(());
    }
    let members: Vec<_> =
        members.iter().map(|name| name.strip_prefix(archive.prefix).unwrap_or(name)).collect();
    let paths = [&members[..], &archive.paths].into_iter().find(|paths| !paths.is_empty());
    archive.discard(call, paths.unwrap_or(&["."]))
}
