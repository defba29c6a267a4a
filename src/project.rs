//! Finds the project around a folder, without running git.

use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use crate::folders;

/// The nearest folder at or above `start` that has a `.git`.
pub fn git_root(start: &Path) -> Option<&Path> {
    start.ancestors().find(|folder| folder.join(".git").symlink_metadata().is_ok())
}

/// The nearest `name` from `start` up to the git root. Outside a repository the search ends below
/// the home folder, and below any folder that others could have put the file in, such as `/tmp`.
pub fn nearest(start: &Path, name: &str) -> Option<PathBuf> {
    let (root, home) = (git_root(start), folders::home().and_then(|home| home.canonicalize().ok()));
    let is_inside = |folder: &&Path| match root {
        Some(root) => folder.starts_with(root),
        None => {
            *folder == start
                || (is_ours_alone(folder) && !home.as_ref().is_some_and(|home| home.starts_with(folder)))
        }
    };
    let mut paths = start.ancestors().take_while(is_inside).map(|folder| folder.join(name));
    paths.find(|path| path.symlink_metadata().is_ok())
}

fn is_ours_alone(folder: &Path) -> bool {
    folder
        .metadata()
        .is_ok_and(|found| found.uid() == rustix::process::geteuid().as_raw() && found.mode() & 0o002 == 0)
}
