//! What the store remembers of each lock that has used it: the grounds for `prune` and `rollback`.

use std::collections::{BTreeMap, BTreeSet};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use semver::Version;
use serde::{Deserialize, Serialize};
use url::Url;

use super::{Decided, Host, LockFile, Pin, Pins, Scope};
use crate::Result;
use crate::digest::Framed;
use crate::folders::Folders;
use crate::record::{self, Record};
use crate::store::{Lifecycle, Needs, ROOTS, Store};

const USER_RECORD: &str = "user.json";
const PROJECT_PREFIX: &str = "project-";

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
struct Root {
    /// A project lock's place, as a `file:` URL, which can spell any path.
    lock: Option<String>,
    /// A project lock's pins, for when it cannot be read.
    last_seen: BTreeMap<Host, Pin>,
    hosts: BTreeMap<Host, History>,
}

impl Record for Root {
    const FORMAT: u64 = 1;
}

/// One host under one lock.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct History {
    /// The last two pins that were both in force and installed, newest first.
    pub installed: Vec<Pin>,
    /// Versions that are taken again only when named.
    pub rolled_back: BTreeSet<Version>,
    /// Where a rollback went, until it has been reported. Without this its retry would undo it.
    pub unreported_rollback: Option<Pin>,
}

fn record_name(scope: &Scope) -> String {
    if !scope.is_project {
        return USER_RECORD.into();
    }
    format!(
        "{PROJECT_PREFIX}{}.json",
        &Framed::new("project lock").field(scope.lock.as_os_str().as_bytes()).hex()[..32]
    )
}

fn read_root(store: &Store, name: &str) -> Result<Root> {
    let root = store.folder(ROOTS)?.map(|roots| record::read(&roots, name)).transpose()?;
    Ok(root.flatten().unwrap_or_default())
}

impl History {
    pub fn read(store: &Store, scope: &Scope, host: Host) -> Result<Self> {
        Ok(read_root(store, &record_name(scope))?.hosts.remove(&host).unwrap_or_default())
    }

    /// Whether this pin is already on record as the lock's own and as the last one installed.
    pub fn is_current(store: &Store, host: Host, Decided { pin, scope, .. }: &Decided) -> Result<bool> {
        let root = read_root(store, &record_name(scope))?;
        let last = root.hosts.get(&host).and_then(|history| history.installed.first());
        Ok(last == Some(pin) && (!scope.is_project || root.last_seen.get(&host) == last))
    }

    /// Applies `change` and makes the lock a root, durably. Writes only if that changes anything.
    pub fn update(
        lifecycle: &Lifecycle<'_>,
        scope: &Scope,
        host: Host,
        change: impl FnOnce(&mut Self),
    ) -> Result<()> {
        let (store, name) = (lifecycle.store(), record_name(scope));
        let before = read_root(store, &name)?;
        let mut root = before.clone();
        if scope.is_project {
            root.lock = Url::from_file_path(&scope.lock).ok().map(String::from);
            root.last_seen = LockFile::read(&scope.lock)?.pins;
        }
        change(root.hosts.entry(host).or_default());
        root.hosts.retain(|_, history| *history != Self::default());
        let roots = store.root().open_dir(ROOTS)?;
        // An equal record may come from a run that died before its sync.
        if root == before { Ok(roots.settle()?) } else { record::write(&roots, &name, &root) }
    }

    pub fn note_installed(&mut self, pin: &Pin) {
        self.installed.retain(|earlier| !earlier.is_same_release(pin));
        self.installed.insert(0, pin.clone());
        self.installed.truncate(2);
    }

    /// What a rollback from `current` returns to.
    pub fn previous(&self, current: Option<&Pin>) -> Option<&Pin> {
        self.installed.iter().find(|pin| !current.is_some_and(|current| current.is_same_release(pin)))
    }
}

/// Adds every generation of `hosts` that a lock needs, on any platform, since a home may be shared.
pub fn add_needs(needs: &mut Needs, folders: &Folders, store: &Store, hosts: &[Host]) -> Result<()> {
    needs.payloads.extend(hosts.iter().map(|host| host.name().to_owned()));
    let mut keep = |pins: &BTreeMap<Host, Pin>, root: &Root, whose: &str| -> Result<()> {
        for &host in hosts {
            let current = pins.get(&host);
            let previous = root.hosts.get(&host).and_then(|history| history.previous(current));
            for (pin, role) in [(current, "pin"), (previous, "previous pin")] {
                let Some(pin) = pin else { continue };
                for &platform in pin.integrity.keys() {
                    needs.keep(pin.target(host, platform)?.name, &format!("{role} of {whose}"));
                }
            }
        }
        Ok(())
    };
    let mut pins = LockFile::shipped()?.pins;
    pins.extend(Pins::load(folders, None)?.user.pins);
    keep(&pins, &read_root(store, USER_RECORD)?, "the user")?;
    for (_, lock, root) in projects(store)?.into_iter().filter(|(_, lock, _)| !is_abandoned(lock)) {
        let readable = LockFile::read(&lock).ok().filter(|_| lock.exists());
        keep(
            readable.as_ref().map_or(&root.last_seen, |lock| &lock.pins),
            &root,
            &lock.display().to_string(),
        )?;
    }
    Ok(())
}

/// Deletes the records of project locks that are gone.
pub fn forget_abandoned(lifecycle: &Lifecycle<'_>) -> Result<()> {
    let roots = lifecycle.store().root().open_dir(ROOTS)?;
    let abandoned = projects(lifecycle.store())?.into_iter().filter(|(_, lock, _)| is_abandoned(lock));
    Ok(abandoned.map(|(name, ..)| name).try_for_each(|name| roots.remove_file(name))?)
}

/// The project locks that have used the store.
pub fn project_locks(store: &Store) -> Result<Vec<PathBuf>> {
    Ok(projects(store)?.into_iter().map(|(_, lock, _)| lock).collect())
}

fn projects(store: &Store) -> Result<Vec<(String, PathBuf, Root)>> {
    let names = store.folder(ROOTS)?.map(|roots| roots.list()).transpose()?.unwrap_or_default();
    let mut found = Vec::new();
    for name in names.iter().filter_map(|name| name.to_str()).filter(|name| name.starts_with(PROJECT_PREFIX))
    {
        let root = read_root(store, name)?;
        let lock = root.lock.as_ref().and_then(|url| Url::parse(url).ok()?.to_file_path().ok());
        found.extend(lock.map(|lock| (name.to_owned(), lock, root)));
    }
    Ok(found)
}

/// A lock that was deleted, as opposed to one that is out of reach. A path that ends in an empty
/// folder may be on a disk that is not mounted.
fn is_abandoned(lock: &Path) -> bool {
    let is_missing =
        |path: &Path| path.symlink_metadata().is_err_and(|e| e.kind() == std::io::ErrorKind::NotFound);
    let nearest = lock.ancestors().find(|path| !is_missing(path));
    let has_entries = |folder: &Path| folder.read_dir().is_ok_and(|mut entries| entries.next().is_some());
    is_missing(lock) && (nearest == lock.parent() || nearest.is_some_and(has_entries))
}
