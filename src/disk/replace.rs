//! Replaces a whole file atomically and durably.

use std::ffi::{OsStr, OsString};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use super::root::create_all;
use super::{Access, Dir, Error, File, Optional, PRIVATE_DIR, Result, wait_for};

const LINK_LIMIT: usize = 40;

/// The file that `name` would replace, if it is the name of a draft.
pub fn draft_of(name: &str) -> Option<&str> {
    name.strip_prefix('.')?.strip_suffix(".new")
}

impl Dir {
    pub fn replace_file(&self, name: impl AsRef<OsStr>, bytes: &[u8], mode: u32) -> Result<()> {
        self.replace_file_with(name, mode, |file| file.write(bytes))
    }

    /// `fill` writes the content. If it fails, the old file stays.
    pub fn replace_file_with<E: From<Error>>(
        &self,
        name: impl AsRef<OsStr>,
        mode: u32,
        fill: impl FnOnce(&File) -> std::result::Result<(), E>,
    ) -> std::result::Result<(), E> {
        // One fixed draft name, so that the next write reuses what a crash left.
        let draft_name = OsString::from_iter([OsStr::new("."), name.as_ref(), OsStr::new(".new")]);
        let draft = self.claim_draft(&draft_name)?;
        let write = || -> std::result::Result<(), E> {
            fill(&draft)?;
            draft.set_mode(mode)?;
            draft.sync()?;
            Ok(self.rename(&draft_name, self, &name)?)
        };
        if let Err(error) = write() {
            let _ = self.remove_file(&draft_name);
            return Err(error);
        }
        Ok(self.sync()?)
    }

    /// An empty, locked draft. The writer before us may have renamed the one that we opened.
    fn claim_draft(&self, name: &OsStr) -> Result<File> {
        loop {
            let draft = self.ensure_file(name)?;
            wait_for(|| draft.try_lock(Access::Exclusive), || ())?;
            let held = draft.stat()?;
            if self.stat(name).optional()?.is_some_and(|named| named.same_file(&held)) {
                if held.size > 0 {
                    draft.truncate(0)?;
                }
                return Ok(draft);
            }
        }
    }
}

/// Replaces a file that the user owns. A link stays and its target is written; an existing file
/// keeps its mode, and a new one gets `new_mode`.
pub fn replace_path(path: &Path, bytes: &[u8], new_mode: u32) -> Result<()> {
    let target = follow_links(path)?;
    let (Some(parent), Some(name)) = (target.parent(), target.file_name()) else {
        return Err(Error::NotAFile { path: target });
    };
    create_all(parent, Some(PRIVATE_DIR))?;
    let folder = Dir::open(parent)?;
    let existing = folder.stat(name).optional()?;
    if existing.is_none() {
        folder.sync_upwards()?;
    }
    folder.replace_file(name, bytes, existing.map_or(new_mode, |stat| stat.mode & 0o777))
}

/// Finishes a [`replace_path`] that was killed between its rename and its sync.
pub fn settle_path(path: &Path) -> Result<()> {
    let target = follow_links(path)?;
    let folder = target.parent().map(|parent| Dir::open(parent).optional()).transpose()?.flatten();
    folder.map_or(Ok(()), |folder| folder.settle())
}

/// Unlike `canonicalize`, this also follows a link whose target does not exist yet.
fn follow_links(path: &Path) -> Result<PathBuf> {
    let mut path = std::path::absolute(path).map_err(|cause| Error::io("open", path, cause))?;
    for _ in 0..LINK_LIMIT {
        match path.read_link() {
            Ok(target) => path = path.with_file_name(target),
            Err(cause) if matches!(cause.kind(), ErrorKind::InvalidInput | ErrorKind::NotFound) => {
                return Ok(path);
            }
            Err(cause) => return Err(Error::io("open", path, cause)),
        }
    }
    Err(Error::io("open", path, rustix::io::Errno::LOOP))
}
