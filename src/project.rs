//! Finds the project around a folder, without running git.

use std::path::{Path, PathBuf};

/// The nearest folder at or above `start` that has a `.git`.
pub fn git_root(start: &Path) -> Option<&Path> {
    start.ancestors().find(|folder| folder.join(".git").symlink_metadata().is_ok())
}

/// The nearest `name` from `start` up to the git root. Outside a repository only `start` counts,
/// since a folder above it, such as `/tmp`, may be anyone's.
pub fn nearest(start: &Path, name: &str) -> Option<PathBuf> {
    let top = git_root(start).unwrap_or(start);
    let folders = start.ancestors().take_while(|folder| folder.starts_with(top));
    folders.map(|folder| folder.join(name)).find(|path| path.symlink_metadata().is_ok())
}
