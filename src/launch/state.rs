//! What launches keep in the state folder, and when it goes.
//!
//! ```text
//! launches/ID/             the frozen policy and the hook's registration; leased while the host runs
//! launch-answers/DIGEST    what a program said when it was asked something slow
//! host-caches/GENERATION/  code that a host unpacks for itself
//! ```

use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};

use crate::Result;
use crate::digest::Framed;
use crate::disk::{self, Access, Dir, File, Optional};
use crate::folders::Folders;
use crate::record::{self, Record};
use crate::store::{GenerationName, Store};

const LAUNCHES: &str = "launches";
const ANSWERS: &str = "launch-answers";
const CACHES: &str = "host-caches";
const LEASE: &str = "lease";
/// A session that a host has put in the background holds no lease, and still needs its files.
const LAUNCH_LIFE: Duration = Duration::from_secs(7 * 24 * 60 * 60);
const ANSWER_LIFE: Duration = Duration::from_secs(90 * 24 * 60 * 60);

pub struct State {
    path: PathBuf,
    /// `None` in a dry run, which writes nothing.
    root: Option<Dir>,
}

#[derive(Serialize, Deserialize)]
struct Answer {
    answer: String,
}

impl Record for Answer {
    const FORMAT: u64 = 1;
}

impl State {
    pub fn open(folders: &Folders, is_dry_run: bool) -> Result<Self> {
        let root = (!is_dry_run).then(|| Dir::create_root(&folders.state)).transpose()?;
        Ok(Self { path: root.as_ref().map_or(&*folders.state, Dir::path).into(), root })
    }

    pub fn launch_path(&self, id: &str) -> PathBuf {
        self.path.join(LAUNCHES).join(id)
    }

    /// Makes a launch's folder, and returns its lease. Nothing is synced: no launch outlives a restart.
    pub fn write_launch(&self, id: &str, files: &[(&str, Vec<u8>)]) -> Result<Option<File>> {
        let Some(root) = &self.root else { return Ok(None) };
        let folder = root.ensure_dir(LAUNCHES)?.create_dir(id)?;
        let lease = folder.create_file(LEASE)?;
        disk::wait_for(|| lease.try_lease(Access::Shared), || ())?;
        files.iter().try_for_each(|(path, content)| write_below(&folder, path, content))?;
        Ok(Some(lease))
    }

    /// Deletes a launch's folder, or a path in it.
    pub fn discard(&self, id: &str, inner: Option<&str>) -> Result<()> {
        let Some(root) = &self.root else { return Ok(()) };
        let launches = root.open_dir(LAUNCHES)?;
        Ok(inner.map_or_else(|| launches.remove_tree(id), |name| launches.open_dir(id)?.remove_tree(name))?)
    }

    pub fn cache(&self, generation: &GenerationName) -> Result<PathBuf> {
        self.root.as_ref().map(|root| root.ensure_dir(CACHES)?.ensure_dir(generation)).transpose()?;
        Ok(self.path.join(CACHES).join(generation.as_str()))
    }

    /// Calls `ask` unless it has answered the same `question` before. A failure is never remembered.
    pub fn remembered(&self, question: &mut Framed, ask: impl FnOnce() -> Result<String>) -> Result<String> {
        let Some(root) = &self.root else { return ask() };
        let (folder, name) = (root.ensure_dir(ANSWERS)?, question.field(crate::VERSION).hex());
        if let Ok(Some(Answer { answer })) = record::read(&folder, &name) {
            return Ok(answer);
        }
        let answer = Answer { answer: ask()? };
        record::write(&folder, &name, &answer)?;
        Ok(answer.answer)
    }
}

fn write_below(folder: &Dir, path: &str, content: &[u8]) -> disk::Result<()> {
    match path.split_once('/') {
        Some((inner, rest)) => write_below(&folder.ensure_dir(inner)?, rest, content),
        None => folder.create_file(path)?.write(content),
    }
}

/// Deletes the files of launches that ended long ago, and the caches of generations that have gone.
/// What cannot be deleted now must not block the work, so this reports nothing.
pub fn sweep(folders: &Folders) {
    let Ok(root) = Dir::open_root(&folders.state) else { return };
    let is_older = |folder: &Dir, name: &Path, life: Duration| -> Result<bool> {
        let modified = Duration::from_secs(folder.stat(name)?.modified.0.try_into().unwrap_or(0));
        Ok(SystemTime::UNIX_EPOCH.elapsed().is_ok_and(|now| now.saturating_sub(modified) > life))
    };
    delete_where(&root, ANSWERS, |folder, name| is_older(folder, name, ANSWER_LIFE));
    delete_where(&root, LAUNCHES, |folder, name| {
        let lease = || folder.open_dir(name)?.open_file(LEASE)?.is_leased();
        Ok(is_older(folder, name, LAUNCH_LIFE)? && lease().optional()? != Some(true))
    });
    delete_where(&root, CACHES, |_, name| {
        let generation = GenerationName::try_from(name.to_string_lossy().into_owned()).ok();
        let found = Store::open(&folders.data)?.zip(generation).map(|(store, name)| store.contains(&name));
        Ok(found.transpose()? != Some(true))
    });
}

fn delete_where(root: &Dir, folder: &str, is_due: impl Fn(&Dir, &Path) -> Result<bool>) {
    let Ok(folder) = root.open_dir(folder) else { return };
    for name in folder.list().unwrap_or_default() {
        if is_due(&folder, name.as_ref()).unwrap_or(false) {
            let _ = folder.remove_tree(name);
        }
    }
}
