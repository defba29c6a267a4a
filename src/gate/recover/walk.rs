//! Lists the files that would be lost below a path.

use std::path::{Path, PathBuf};

use crate::gate::effect::Reach;
use crate::gate::limits::ENTRIES;
use crate::gate::names;

/// The most files that the gate lists for one loss, and saves copies of.
pub const MOST_FILES: usize = 200;

#[derive(Clone, Debug, Default)]
pub struct Lost {
    pub files: Vec<PathBuf>,
    /// There is more than `files` lists.
    pub is_partial: bool,
    pub has_repository: bool,
}

impl Lost {
    pub fn is_something(&self) -> bool {
        self.is_partial || !self.files.is_empty()
    }

    pub fn describe(&self, project: &Path) -> String {
        let name = |path: &PathBuf| path.strip_prefix(project).unwrap_or(path).display().to_string();
        let named = self.files.iter().take(3).map(name).collect::<Vec<_>>().join(", ");
        match (self.files.len().saturating_sub(3), self.is_partial) {
            _ if named.is_empty() => "more files than can be listed".into(),
            (0, false) => named,
            (more, false) => format!("{named} and {more} more"),
            (_, true) => format!("{named} and more"),
        }
    }
}

#[derive(Default)]
pub struct Walker {
    visited: usize,
}

/// Cargo and Python mark the folders that they fill. The name counts too, since `python -m venv .` marks sources.
fn is_marked_as_built(folder: &Path, name: &str) -> bool {
    (name.contains("env") || names::is_surely_output(name))
        && ["CACHEDIR.TAG", "pyvenv.cfg"].iter().any(|mark| folder.join(mark).exists())
}

impl Walker {
    /// Empty files, links and empty folders hold nothing. Neither does a name that `is_disposable`.
    pub fn collect(&mut self, path: &Path, reach: &Reach, is_disposable: fn(&str) -> bool, lost: &mut Lost) {
        let mut pending = vec![path.to_owned()];
        while let Some(path) = pending.pop() {
            self.visited += 2 + reach.except.len() / 4;
            if lost.files.len() > MOST_FILES || self.visited > ENTRIES {
                lost.is_partial = true;
                return;
            }
            let name = path.file_name().unwrap_or_default().to_string_lossy();
            let Some(found) =
                path.symlink_metadata().ok().filter(|_| !is_disposable(&name) && !reach.spares(&path))
            else {
                continue;
            };
            if found.is_file() && found.len() > 0 && reach.takes(&path) {
                lost.files.push(path);
            } else if found.is_dir() && !is_marked_as_built(&path, &name) {
                match path.read_dir().ok().filter(|_| name != ".git") {
                    Some(entries) => {
                        let first = pending.len();
                        pending.extend(entries.flatten().take(ENTRIES).map(|entry| entry.path()));
                        self.visited += (pending.len() - first) / 2;
                        pending[first..].sort_unstable_by(|a, b| b.as_os_str().cmp(a.as_os_str()));
                    }
                    None => {
                        (lost.is_partial, lost.has_repository) =
                            (true, lost.has_repository || name == ".git");
                        lost.files.push(path);
                    }
                }
            }
        }
    }
}
