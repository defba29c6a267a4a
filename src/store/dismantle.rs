//! Takes the store's own folders away, for `uninstall`.

use std::io::ErrorKind;
use std::path::Path;

use super::lifecycle::LOCK;
use super::{FOLDERS, Lifecycle, RESTORED, ROOTS};
use crate::Result;
use crate::disk::{self, Dir};

impl Lifecycle<'_> {
    /// Leaves every folder that still holds something. While one of them does, the lock stays too.
    /// `data` is the root's name, which stays if it is a link.
    pub fn dismantle(self, data: &Path) -> Result<()> {
        let root = &self.store.root;
        self.store.settle()?;
        self.empty_trash()?;
        if self.generations.list()?.is_empty() {
            [RESTORED, ROOTS].into_iter().try_for_each(|name| root.remove_tree(name))?;
        }
        let mut is_bare = true;
        for name in FOLDERS {
            is_bare &= remove_if_empty(root, name.as_ref())?;
        }
        if is_bare {
            root.remove_file(LOCK)?;
        }
        root.sync()?;
        if let Some((parent, name)) = data.parent().zip(data.file_name()) {
            let parent = Dir::open(parent)?;
            if remove_if_empty(&parent, name)? {
                parent.sync()?;
            }
        }
        Ok(())
    }
}

fn remove_if_empty(parent: &Dir, name: &std::ffi::OsStr) -> disk::Result<bool> {
    let stays = [ErrorKind::DirectoryNotEmpty, ErrorKind::NotADirectory, ErrorKind::ResourceBusy];
    match parent.remove_empty_dir(name) {
        Err(error) if stays.into_iter().any(|kind| error.is(kind)) => Ok(false),
        removed => removed.map(|()| true),
    }
}
