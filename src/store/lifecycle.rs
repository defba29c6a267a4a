//! The lock under which names in the store change.

use std::ffi::OsStr;

use super::generation::{open_generation, open_lease};
use super::{Error, FOLDERS, GENERATIONS, GenerationName, LEASE, QUARANTINE, Receipt, Store, TRASH};
use crate::Result;
use crate::activity::{Activity, Event};
use crate::disk::{self, Access, Dir, File, Kind, Optional, PRIVATE_DIR};

pub(super) const LOCK: &str = "lifecycle.lock";

/// Proof that this thread alone may change the store. Never hold it through a download or a prompt.
#[must_use]
pub struct Lifecycle<'a> {
    pub(super) store: &'a Store,
    pub(super) activity: &'a Activity,
    pub(super) generations: Dir,
    pub(super) quarantine: Dir,
    pub(super) trash: Dir,
    _lock: File,
}

/// Keeps others from taking a generation's lease while it is being moved.
pub(super) struct Claim {
    _lease: Option<File>,
}

impl Store {
    /// The lock file is made last, so where it exists the folders above and beside it are durable.
    pub(super) fn lay_out(&self) -> Result<()> {
        let names = self.root.list()?;
        if FOLDERS.iter().chain([&LOCK]).all(|wanted| names.iter().any(|name| name == wanted)) {
            return Ok(());
        }
        for name in FOLDERS {
            self.root.ensure_dir(name)?;
        }
        self.root.sync_upwards()?;
        self.root.ensure_file(LOCK)?;
        Ok(self.root.sync()?)
    }

    /// Waits for the lock, then clears away what dead processes left.
    pub fn lock<'a>(&'a self, activity: &'a Activity) -> Result<Lifecycle<'a>> {
        self.lay_out()?;
        let lock = self.root.ensure_file(LOCK)?;
        disk::wait_for(|| lock.try_lock(Access::Exclusive), || activity.tell(Event::Waiting("the store")))?;
        let open =
            |name| self.root.open_dir(name).and_then(|folder| folder.require_private().map(|()| folder));
        let (generations, quarantine, trash) = (open(GENERATIONS)?, open(QUARANTINE)?, open(TRASH)?);
        let lifecycle = Lifecycle { store: self, activity, generations, quarantine, trash, _lock: lock };
        // Debris that cannot be deleted now must not block the work.
        let _ = lifecycle.empty_trash();
        self.sweep_staging();
        Ok(lifecycle)
    }
}

impl Lifecycle<'_> {
    pub fn store(&self) -> &Store {
        self.store
    }

    pub fn activity(&self) -> &Activity {
        self.activity
    }

    pub(super) fn empty_trash(&self) -> Result<()> {
        let names = self.trash.list()?;
        if !names.is_empty() {
            // The renames must be durable first, or a power cut could give a half-deleted tree its name back.
            self.store.settle()?;
        }
        Ok(names.iter().try_for_each(|name| self.trash.remove_tree(name))?)
    }

    /// Renames as the commit point of an operation, and syncs both folders.
    pub(super) fn commit_move(&self, from: &Dir, name: &OsStr, to: &Dir, new_name: &OsStr) -> Result<()> {
        let rename = || {
            from.rename_new(name, to, new_name)?;
            to.sync()?;
            Ok(from.sync()?)
        };
        self.activity.commit(rename, || from.contains(name).unwrap_or(false))
    }

    /// Refuses a generation that is held, or that a newer mainframe wrote.
    pub(super) fn claim(&self, name: &GenerationName) -> Result<Claim> {
        self.make_movable(name)?;
        let Some(Ok(folder)) = open_generation(&self.generations, name.as_ref()).optional()? else {
            return Ok(Claim { _lease: None });
        };
        Receipt::refuse_newer(&folder)?;
        // An exclusive lease needs a writable file, which a drifted mode may forbid.
        if folder
            .stat(LEASE)
            .optional()?
            .is_some_and(|stat| stat.kind == Kind::File && stat.mode & 0o200 == 0)
        {
            folder.set_child_mode(LEASE, disk::PRIVATE_FILE)?;
        }
        match open_lease(&folder, Dir::open_writable)? {
            Some(lease) if !lease.try_lease(Access::Exclusive)? => {
                Err(Error::InUse { name: name.clone() }.into())
            }
            lease => Ok(Claim { _lease: lease }),
        }
    }

    /// Moving a folder rewrites its `..`, so a drifted mode would keep it where it is.
    pub(super) fn make_movable(&self, name: &GenerationName) -> Result<()> {
        let stat = self.generations.stat(name).optional()?;
        if stat.is_some_and(|stat| stat.kind == Kind::Folder && stat.mode & PRIVATE_DIR != PRIVATE_DIR) {
            self.generations.set_child_mode(name, PRIVATE_DIR)?;
        }
        Ok(())
    }
}

impl Store {
    /// Whether another process holds the generation. This process must not hold it itself.
    pub fn is_in_use(&self, name: &GenerationName) -> Result<bool> {
        let Some(generations) = self.folder(GENERATIONS)? else { return Ok(false) };
        let Some(Ok(folder)) = open_generation(&generations, name.as_ref()).optional()? else {
            return Ok(false);
        };
        Ok(open_lease(&folder, Dir::open_file)?.map_or(Ok(false), |lease| lease.is_leased())?)
    }

    /// Fails as moving the generation would, but takes no lock and changes nothing.
    pub fn check_movable(&self, name: &GenerationName) -> Result<()> {
        if self.is_in_use(name)? {
            return Err(Error::InUse { name: name.clone() }.into());
        }
        self.refuse_newer(name)
    }

    /// Fails if a newer mainframe wrote the generation. Reads only its receipt.
    pub fn refuse_newer(&self, name: &GenerationName) -> Result<()> {
        let Some(generations) = self.folder(GENERATIONS)? else { return Ok(()) };
        match open_generation(&generations, name.as_ref()).optional()? {
            Some(Ok(folder)) => Receipt::refuse_newer(&folder),
            _ => Ok(()),
        }
    }
}
