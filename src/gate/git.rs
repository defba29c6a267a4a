//! Asks git about a repository. It only reads, with hooks, the file monitor and optional locks off.

use std::ffi::OsStr;
use std::io::Write;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use super::place::resolved;
use crate::disk;

/// More paths than this are asked about as the folder that holds them all.
const MOST_PATHSPECS: usize = 48;
const MOST_DIFFABLE: usize = 256;

fn command<S: AsRef<OsStr>>(folder: &Path, args: impl IntoIterator<Item = S>) -> Command {
    let mut git = Command::new("git");
    git.arg("-C").arg(folder);
    git.args(["--no-optional-locks", "-c", "core.fsmonitor=false", "-c", "core.hooksPath=/dev/null"])
        .args(args);
    for name in ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_EXTERNAL_DIFF"] {
        git.env_remove(name);
    }
    git.env("GIT_NO_LAZY_FETCH", "1").stdin(Stdio::null()).stderr(Stdio::null());
    git
}

/// Standard output, if git ran and succeeded.
pub fn ask<S: AsRef<OsStr>>(folder: &Path, args: impl IntoIterator<Item = S>) -> Option<Vec<u8>> {
    command(folder, args).output().ok().filter(|output| output.status.success()).map(|output| output.stdout)
}

pub fn ask_text(folder: &Path, args: &[&str]) -> Option<String> {
    ask(folder, args).map(|bytes| String::from_utf8_lossy(&bytes).trim_end().into())
}

pub fn accepts(folder: &Path, args: &[&str], input: &[u8]) -> bool {
    let Ok(mut child) = command(folder, args).stdin(Stdio::piped()).stdout(Stdio::null()).spawn() else {
        return false;
    };
    let written = child.stdin.take().is_some_and(|mut stdin| stdin.write_all(input).is_ok());
    child.wait().is_ok_and(|status| status.success()) && written
}

fn read_line(path: &Path) -> Option<String> {
    Some(String::from_utf8(disk::read_path(path, 1 << 16).ok()?).ok()?.trim_end().into())
}

/// The folder that holds this worktree's `HEAD` and index.
pub fn git_folder(root: &Path) -> PathBuf {
    let pointer = read_line(&root.join(".git"));
    root.join(pointer.as_deref().and_then(|line| line.strip_prefix("gitdir: ")).unwrap_or(".git"))
}

/// For the resolved git folder of a linked worktree, the one that all worktrees share.
pub fn shared_git_folder(own: &Path) -> Option<&Path> {
    own.parent().filter(|parent| parent.ends_with("worktrees") && own.join("commondir").exists())?.parent()
}

/// Every worktree of the repository at `root`; with no repository, just `root`.
pub fn worktrees(root: &Path) -> Vec<PathBuf> {
    let own = git_folder(root);
    let common = read_line(&own.join("commondir")).map_or(own.clone(), |path| resolved(&own.join(path)));
    let linked = common.join("worktrees").read_dir().into_iter().flatten().flatten();
    let pointers = linked
        .filter_map(|entry| Some(resolved(&entry.path().join(read_line(&entry.path().join("gitdir"))?))));
    let others = pointers
        .chain([common])
        .filter(|path| path.ends_with(".git"))
        .filter_map(|path| Some(path.parent()?.to_owned()));
    std::iter::once(root.to_owned()).chain(others.filter(|other| other != root)).collect()
}

/// The submodules that are checked out directly in the worktree at `root`.
pub fn submodules(root: &Path) -> Vec<PathBuf> {
    let text = read_line(&root.join(".gitmodules")).unwrap_or_default();
    let paths = text.lines().filter_map(|line| line.split_once('=').filter(|(key, _)| key.trim() == "path"));
    let folders = paths.map(|(_, path)| resolved(&root.join(path.trim().trim_matches('"'))));
    folders
        .filter(|folder| folder.starts_with(root) && folder != root && folder.join(".git").exists())
        .collect()
}

pub fn current_branch(root: &Path) -> Option<String> {
    let head = read_line(&git_folder(root).join("HEAD"))?;
    match head.strip_prefix("ref: refs/heads/")? {
        // A repository whose refs are in tables keeps only this stub in the file.
        ".invalid" => ask_text(root, &["symbolic-ref", "--short", "HEAD"]),
        branch => Some(branch.into()),
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum State {
    Changed { staged: bool, unstaged: bool },
    Untracked,
    Ignored,
}

/// `paths` as pathspecs. No paths means the whole worktree.
fn pathspecs<'a>(root: &Path, paths: &[&'a Path]) -> Vec<&'a OsStr> {
    let mut relative: Vec<&Path> = paths.iter().filter_map(|path| path.strip_prefix(root).ok()).collect();
    if relative.len() > MOST_PATHSPECS {
        let common =
            relative[0].ancestors().find(|above| relative.iter().all(|path| path.starts_with(above)));
        relative = common.into_iter().collect();
    }
    if relative.iter().any(|path| path.as_os_str().is_empty()) {
        relative.clear();
    }
    relative.into_iter().map(Path::as_os_str).collect()
}

/// What differs from the last commit at or below `paths`. An ignored folder or a nested repository is
/// one entry. Files that a merge in progress brought are left out: git can make those again.
pub fn status(root: &Path, paths: &[&Path], others: bool) -> Option<Vec<(PathBuf, State)>> {
    let scope: &[&str] = if others { &["-uall", "--ignored=matching"] } else { &["-uno"] };
    let fixed =
        ["--literal-pathspecs", "status", "--porcelain", "-z", "--no-renames", "--ignore-submodules=all"];
    let args = fixed.iter().chain(scope).chain(&["--"]).map(OsStr::new).chain(pathspecs(root, paths));
    let output = ask(root, args)?;
    let folder = git_folder(root);
    let is_merging =
        ["MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD"].iter().any(|name| folder.join(name).exists())
            || output.split(|&byte| byte == 0).any(|line| line.starts_with(b"UU"));
    let entry = |line: &[u8]| {
        let [index, tree, b' ', path @ ..] = line else { return None };
        let state = match (index, tree) {
            (b'?', _) => State::Untracked,
            (b'!', _) => State::Ignored,
            (b'U', _) | (_, b'U') | (b'A', b'A') | (b'D', _) | (b' ', b'D') => return None,
            _ => State::Changed { staged: *index != b' ' && !is_merging, unstaged: !b" D".contains(tree) },
        };
        Some((root.join(OsStr::from_bytes(path)).components().collect(), state))
    };
    Some(output.split(|&byte| byte == 0).filter_map(entry).collect())
}

/// A changed or untracked file.
pub struct Diffable {
    pub file: PathBuf,
    pub state: State,
    /// A diff has its content only with `--binary`.
    pub is_binary: bool,
}

/// Nothing, where git is set up to print diffs that do not apply.
pub fn diffable(root: &Path) -> Vec<Diffable> {
    let is_plain =
        ask(root, ["config", "--get-regexp", r"^diff\.(external|.*\.(command|textconv))$"]).is_none();
    let counts = ["diff-index", "--numstat", "-z", "HEAD", "--"];
    let Some((counts, changes)) = is_plain.then(|| ask(root, counts).zip(status(root, &[], true))).flatten()
    else {
        return Vec::new();
    };
    let names = counts.split(|&byte| byte == 0).filter_map(|line| line.strip_prefix(b"-\t-\t"));
    let binary: Vec<_> = names.map(|name| root.join(OsStr::from_bytes(name))).collect();
    let has_no_text = |file: &Path| disk::read_path(file, 1 << 20).map_or(true, |bytes| bytes.contains(&0));
    let changes = changes.into_iter().filter(|(_, state)| *state != State::Ignored).take(MOST_DIFFABLE);
    let entry = |(file, state): (PathBuf, State)| {
        let is_binary = if state == State::Untracked { has_no_text(&file) } else { binary.contains(&file) };
        Diffable { file, state, is_binary }
    };
    changes.map(entry).collect()
}

/// Tracked files whose changes git was told not to look for.
pub fn unwatched(root: &Path, paths: &[&Path]) -> Vec<PathBuf> {
    let args = ["--literal-pathspecs", "ls-files", "-z", "-v", "--"]
        .map(OsStr::new)
        .into_iter()
        .chain(pathspecs(root, paths));
    let output = ask(root, args).unwrap_or_default();
    let entry = |line: &[u8]| match line {
        [b'S' | b'a'..=b'z', b' ', path @ ..] => Some(root.join(OsStr::from_bytes(path))),
        _ => None,
    };
    output.split(|&byte| byte == 0).filter_map(entry).collect()
}

/// Runs `ask` while [`unwatched`] runs on another thread.
pub fn beside_unwatched<T>(
    root: &Path,
    paths: &[&Path],
    ask: impl FnOnce() -> T,
) -> (T, Option<Vec<PathBuf>>) {
    std::thread::scope(|threads| {
        let hidden = std::thread::Builder::new().spawn_scoped(threads, || unwatched(root, paths));
        (ask(), hidden.ok().and_then(|thread| thread.join().ok()))
    })
}

/// The untracked part of [`status`], which needs no look at each tracked file.
pub fn untracked(root: &Path, paths: &[&Path]) -> Option<Vec<(PathBuf, State)>> {
    let args =
        ["--literal-pathspecs", "ls-files", "-z", "--others", "--exclude-standard", "--"].map(OsStr::new);
    let output = ask(root, args.into_iter().chain(pathspecs(root, paths)))?;
    let names = output.split(|&byte| byte == 0).filter(|name| !name.is_empty());
    Some(
        names
            .map(|name| (root.join(OsStr::from_bytes(name)).components().collect(), State::Untracked))
            .collect(),
    )
}
