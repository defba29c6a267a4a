//! Private workspaces in which a generation is built before it gets its name.
//!
//! The folder `ID` belongs to whoever holds the lock on `ID.lock`, which is made first and deleted
//! last. Any process may sweep a folder whose lock it can take.

use std::collections::BTreeSet;
use std::path::Path;

use super::audit::authenticate;
use super::generation::open_generation;
use super::{Error, LEASE, PAYLOAD, Payload, QUARANTINE, QuarantineId, RECEIPT, Receipt, STAGING, Store};
use crate::archive::{Tree, VerifiedArchive};
use crate::digest::random_hex;
use crate::disk::{self, Access, Dir, File, Optional};
use crate::parallel::Background;
use crate::{Result, record};

pub(super) const STAGED: &str = "generation";
const LOCK_SUFFIX: &str = ".lock";
/// Names a workspace outside any store.
const DRY_RUN_PREFIX: &str = ".mainframe-dry-run-";

pub struct Staging {
    pub(super) parent: Dir,
    pub(super) folder: Dir,
    id: String,
    /// Set while the folder may hold a damaged generation, which is the user's and must be kept.
    pub(super) leave_for_sweep: bool,
    /// Of the archive. NFS cannot delete a folder in which a file is still open.
    closing: Background<()>,
    _lock: File,
}

/// A complete, durable generation that has no name in the store yet.
pub struct StagedTree {
    pub(super) folder: Dir,
    pub(super) receipt: Receipt,
    pub(super) lease: File,
    /// Last, so that the handles above are closed before the folder is deleted.
    pub(super) staging: Staging,
}

impl Store {
    pub fn staging(&self) -> Result<Staging> {
        self.lay_out()?;
        // First, because what a killed run left may be what fills the disk.
        self.sweep_staging();
        Staging::create(self.root.open_dir(STAGING)?, "")
    }

    /// Debris that cannot be deleted now must not block the work, so this reports nothing.
    pub(super) fn sweep_staging(&self) {
        if let Ok(Some(parent)) = self.folder(STAGING) {
            sweep(&parent, "", |id| self.rescue_damaged(&parent, id));
        }
    }

    /// A repair gives its staged tree a quarantine ID and then exchanges it with the damaged one.
    /// So what has such a name and does not authenticate was on its way to quarantine.
    fn rescue_damaged(&self, parent: &Dir, id: &str) -> Result<()> {
        let Some(Ok(folder)) = open_generation(parent, id.as_ref()).optional()? else { return Ok(()) };
        let is_slot = |name: &std::ffi::OsString| name.to_string_lossy().parse::<QuarantineId>().is_ok();
        for name in folder.list()?.into_iter().filter(is_slot) {
            match open_generation(&folder, &name)? {
                // It loses that name first, since a half-deleted tree would not authenticate either.
                Ok(tree) if authenticate(&tree)?.is_ok() => folder.rename(&name, &folder, STAGED)?,
                _ => {
                    // The exchange that put it here must be durable before it moves on.
                    self.settle()?;
                    let quarantine = self.root.open_dir(QUARANTINE)?;
                    folder.rename_new(&name, &quarantine, &name)?;
                    quarantine.sync()?;
                }
            }
            folder.sync()?;
        }
        Ok(())
    }
}

fn sweep(parent: &Dir, prefix: &str, rescue: impl Fn(&str) -> Result<()>) {
    let names = parent.list().unwrap_or_default();
    let names = names.iter().filter_map(|name| name.to_str()).filter(|name| name.starts_with(prefix));
    for id in names.map(|name| name.strip_suffix(LOCK_SUFFIX).unwrap_or(name)).collect::<BTreeSet<_>>() {
        let _ = (|| -> Result<()> {
            let lock = parent.open_writable(format!("{id}{LOCK_SUFFIX}")).optional()?;
            if lock.as_ref().map_or(Ok(true), |lock| lock.try_lock(Access::Exclusive))? {
                rescue(id)?;
                delete(parent, id)?;
            }
            Ok(())
        })();
    }
}

fn delete(parent: &Dir, id: &str) -> disk::Result<()> {
    parent.remove_tree(id)?;
    parent.remove_file(format!("{id}{LOCK_SUFFIX}"))
}

impl Staging {
    /// A workspace for a dry run. Where there is no store yet it makes none, and works in the
    /// nearest folder that exists, which is on the file system that the store would be on.
    pub fn for_dry_run(data: &Path) -> Result<Self> {
        if let Some(store) = Store::open(data)? {
            return store.staging();
        }
        let parent = Dir::open(data.ancestors().find(|folder| folder.is_dir()).unwrap_or(data))?;
        sweep(&parent, DRY_RUN_PREFIX, |_| Ok(()));
        Self::create(parent, DRY_RUN_PREFIX)
    }

    fn create(parent: Dir, prefix: &str) -> Result<Self> {
        loop {
            let id = format!("{prefix}{}", random_hex(16));
            let lock_name = format!("{id}{LOCK_SUFFIX}");
            let lock = parent.create_file(&lock_name)?;
            // A sweeper may have taken the lock file for debris before we locked it.
            if lock.try_lock(Access::Exclusive)? && parent.contains(&lock_name)? {
                let folder = parent.create_dir(&id).inspect_err(|_| _ = delete(&parent, &id))?;
                return Ok(Self {
                    parent,
                    folder,
                    id,
                    leave_for_sweep: false,
                    closing: Background::default(),
                    _lock: lock,
                });
            }
        }
    }

    /// Where a download's nameless file goes.
    pub fn workspace(&self) -> &Dir {
        &self.folder
    }

    /// Extracts `archive` as `payload`. `check` sees the finished tree and may refuse it.
    pub fn extract(
        mut self,
        payload: &Payload,
        archive: VerifiedArchive,
        check: impl FnOnce(&Dir, &Tree) -> Result<()>,
    ) -> Result<StagedTree> {
        if !payload.packages.iter().any(|package| package.integrity == *archive.integrity()) {
            return Err(Error::WrongArchive { name: payload.generation_name() }.into());
        }
        let folder = self.folder.create_dir(STAGED)?;
        let content = folder.create_dir(PAYLOAD)?;
        let tree;
        (tree, self.closing) = archive.extract(&content, &payload.entry_point)?;
        check(&content, &tree)?;
        self.seal(folder, payload, tree)
    }

    /// `fill` writes the payload folder with a [`crate::archive::TreeWriter`].
    pub fn build(self, payload: &Payload, fill: impl FnOnce(&Dir) -> Result<Tree>) -> Result<StagedTree> {
        let folder = self.folder.create_dir(STAGED)?;
        let tree = fill(&folder.create_dir(PAYLOAD)?)?;
        self.seal(folder, payload, tree)
    }

    fn seal(self, folder: Dir, payload: &Payload, tree: Tree) -> Result<StagedTree> {
        if !tree.files.contains_key(&payload.entry_point) {
            return Err(Error::NoEntryPoint { entry_point: payload.entry_point.clone() }.into());
        }
        let receipt = Receipt::new(payload.clone(), tree);
        let (receipt_file, new_lease) = (folder.create_file(RECEIPT)?, folder.create_file(LEASE)?);
        receipt_file.write_with(|out| record::encode(&receipt, out))?;
        receipt_file.sync()?;
        new_lease.sync()?;
        drop(new_lease);
        folder.sync()?;
        let lease = folder.open_file(LEASE)?;
        disk::wait_for(|| lease.try_lease(Access::Shared), || ())?;
        Ok(StagedTree { folder, receipt, lease, staging: self })
    }
}

impl Drop for Staging {
    fn drop(&mut self) {
        self.closing.wait();
        if !self.leave_for_sweep {
            // What stays is swept by the next command.
            let _ = delete(&self.parent, &self.id);
        }
    }
}

impl StagedTree {
    pub fn receipt(&self) -> &Receipt {
        &self.receipt
    }

    /// Reads the tree back from the disk, as a dry run does in place of publishing.
    pub fn authenticate(&self) -> Result<()> {
        let name = self.receipt.payload.generation_name();
        let remedy = "mainframe doctor".into();
        Ok(authenticate(&self.folder)?.map(drop).map_err(|problems| Error::Corrupt {
            name,
            problems,
            remedy,
        })?)
    }
}
