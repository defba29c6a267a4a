//! Launch records, which tell the person's unsaved work from the agent's, and each launch's call count.

use std::collections::BTreeSet;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::{DAY, Ledger, now, read_all, sweep, write_fleeting};
use crate::Result;
use crate::digest::{is_lower_hex, random_hex};
use crate::disk::Optional;
use crate::gate::{git, names};
use crate::record::{self, Record};

const RECORDS: &str = "launch-records";
const ID_DIGITS: usize = 16;
const KEPT_DAYS: u32 = 30;
/// With no git, a project is listed file by file up to this many. Folders that are left count whole.
const MOST_LISTED: usize = 5000;

#[derive(Debug, Serialize, Deserialize)]
pub struct LaunchRecord {
    pub id: String,
    pub time: u64,
    pub host: String,
    pub project: PathBuf,
    /// A folder stands for everything in it.
    unsaved: BTreeSet<String>,
    /// Inode and modification time of those paths, which a rename keeps.
    identities: BTreeSet<(u64, i64, i64)>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct LaunchSummary {
    pub id: String,
    /// Seconds since 1970.
    pub time: u64,
    pub host: String,
    pub project: PathBuf,
    #[serde(default)]
    pub calls: u64,
}

impl Record for LaunchRecord {
    const FORMAT: u64 = 1;
}

impl Record for LaunchSummary {
    const FORMAT: u64 = LaunchRecord::FORMAT;
}

fn identity(path: &Path) -> Option<(u64, i64, i64)> {
    path.symlink_metadata().ok().map(|found| (found.ino(), found.mtime(), found.mtime_nsec()))
}

impl LaunchRecord {
    /// Whether an unsaved file of the project became so after the launch.
    pub fn came_later(&self, file: &Path) -> bool {
        let is_older = |path: &Path| {
            self.unsaved.contains(&*path.to_string_lossy())
                || identity(path).is_some_and(|found| self.identities.contains(&found))
        };
        !file.ancestors().any(is_older)
    }
}

fn unsaved_in(root: &Path) -> Vec<PathBuf> {
    if root.join(".git").exists() {
        let (changed, unwatched) = git::beside_unwatched(root, &[], || git::status(root, &[], true));
        let Some((changed, unwatched)) = changed.zip(unwatched) else { return vec![root.into()] };
        let inner = git::submodules(root).into_iter().flat_map(|submodule| unsaved_in(&submodule));
        return changed.into_iter().map(|(path, _)| path).chain(unwatched).chain(inner).collect();
    }
    let (mut listed, mut folders) = (Vec::new(), std::collections::VecDeque::from([root.to_owned()]));
    while let Some(folder) = folders.pop_front() {
        let is_cache = folder.file_name().is_some_and(|name| names::is_cache(&name.to_string_lossy()));
        match (listed.len() + folders.len() < MOST_LISTED && !is_cache)
            .then(|| folder.read_dir().ok())
            .flatten()
        {
            Some(entries) => entries.flatten().for_each(|entry| match entry.file_type() {
                Ok(kind) if kind.is_dir() => folders.push_back(entry.path()),
                _ => listed.push(entry.path()),
            }),
            None => listed.push(folder),
        }
    }
    listed
}

impl LaunchRecord {
    /// Notes what is unsaved in every worktree of `project`, under a new ID. Writes nothing.
    pub fn take(host: &str, project: &Path) -> Self {
        let paths: Vec<_> = git::worktrees(project).iter().flat_map(|root| unsaved_in(root)).collect();
        Self {
            id: random_hex(ID_DIGITS),
            time: now(),
            host: host.into(),
            project: project.into(),
            identities: paths.iter().filter_map(|path| identity(path)).collect(),
            unsaved: paths.iter().map(|path| path.to_string_lossy().into()).collect(),
        }
    }
}

impl Ledger {
    pub fn keep_launch(&self, record: &LaunchRecord) -> Result<()> {
        let folder = self.state.ensure_dir(RECORDS)?;
        sweep(&folder, DAY * KEPT_DAYS)?;
        sweep(&self.own.ensure_dir("calls")?, DAY * KEPT_DAYS)?;
        Ok(write_fleeting(&folder, &record.id, record)?)
    }

    pub fn launch(&self, id: &str) -> Result<Option<LaunchRecord>> {
        match self.state.open_dir(RECORDS).optional()?.filter(|_| is_lower_hex(id, ID_DIGITS)) {
            Some(folder) => record::read(&folder, id),
            None => Ok(None),
        }
    }

    pub(super) fn count_call(&self, launch: &str) -> Result<()> {
        if is_lower_hex(launch, ID_DIGITS) {
            self.own.ensure_dir("calls")?.append_file(launch)?.write(b".")?;
        }
        Ok(())
    }

    /// The launches of the last 30 days with the number of calls that each sent, the newest first.
    pub fn launches(&self) -> Result<Vec<LaunchSummary>> {
        let Some(folder) = self.state.open_dir(RECORDS).optional()? else { return Ok(Vec::new()) };
        let mut launches: Vec<LaunchSummary> = read_all(&folder)?;
        if let Some(calls) = self.own.open_dir("calls").optional()? {
            for launch in launches.iter_mut().filter(|launch| is_lower_hex(&launch.id, ID_DIGITS)) {
                launch.calls = calls.stat(&launch.id).optional()?.map_or(0, |stat| stat.size);
            }
        }
        launches.sort_by_key(|launch| std::cmp::Reverse(launch.time));
        Ok(launches)
    }
}
