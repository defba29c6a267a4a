//! The paths that must stay read-only. Landlock can only grant, so no folder on the way to one is granted.

use std::os::unix::fs::MetadataExt;
use std::path::{Component, Path, PathBuf};

const LINK_LIMIT: u32 = 40;

pub struct Guarded {
    /// Where the path leads. It need not exist.
    pub target: PathBuf,
    /// Device and inode of all that is passed on the way, links' folders included. A rule follows the
    /// inode, so a bind mount of one of them is as bad as the folder itself.
    way: Vec<(u64, u64)>,
}

impl Guarded {
    pub fn new(path: &Path) -> Self {
        let mut guarded = Self { target: PathBuf::new(), way: Vec::new() };
        guarded.follow(path, &mut { LINK_LIMIT });
        guarded
    }

    fn follow(&mut self, path: &Path, links_left: &mut u32) {
        for part in path.components() {
            if part == Component::ParentDir {
                self.target.pop();
                continue;
            }
            self.target.push(part);
            let Ok(found) = self.target.symlink_metadata() else { continue };
            if !found.is_symlink() {
                self.way.push((found.dev(), found.ino()));
            } else if let (Ok(link), 1..) = (self.target.read_link(), *links_left) {
                *links_left -= 1;
                self.target.pop();
                self.follow(&link, links_left);
            }
        }
    }

    /// Whether a grant of the resolved path `granted` would let this be changed or replaced.
    pub fn is_exposed_by(&self, granted: &Path, found: &std::fs::Metadata) -> bool {
        granted.starts_with(&self.target) || self.way.contains(&(found.dev(), found.ino()))
    }
}
