//! Decides which paths a confined process may write to.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use super::guarded::Guarded;
use super::{Bounds, Error, Occupant, tools};
use crate::Result;
use crate::disk::{self, Dir};
use crate::exec::JOBS_FOLDER;
use crate::gate::{self, Ledger, Policy, Profile};
use crate::memory::{MEMORY_FOLDER, Root};

const POINTER_BYTES: u64 = 8192;

#[derive(Debug, Default)]
pub struct Grants {
    /// Resolved paths.
    pub writable: Vec<PathBuf>,
    pub withheld: Vec<PathBuf>,
    /// A granted temp folder, when the usual one is withheld.
    pub other_temp: Option<PathBuf>,
}

/// The policy's workspaces, or else every worktree of the project.
pub fn workspaces(policy: &Policy, project: &Path) -> Vec<PathBuf> {
    policy.workspaces.clone().unwrap_or_else(|| {
        // A confined command can write the list of worktrees, so each must name the repository in turn.
        let shared = repository(project);
        let mut roots = gate::worktrees(project);
        roots.retain(|root| root == project || shared.is_some() && repository(root) == shared);
        roots
    })
}

/// The git folder that all worktrees share. That of a linked worktree or a submodule lies outside it.
fn repository(root: &Path) -> Option<PathBuf> {
    let own = gate::git_folder(root).canonicalize().ok()?;
    let shared = gate::shared_git_folder(&own).unwrap_or(&own);
    let is_repository = shared.join("HEAD").is_file() && shared.join("objects").is_dir();
    (is_repository && !belongs_to_another(&own, root)).then(|| shared.into())
}

/// A confined command can point `.git` at any git folder. One that names another worktree is that one's.
fn belongs_to_another(git_folder: &Path, root: &Path) -> bool {
    let named = disk::read_path(&git_folder.join("gitdir"), POINTER_BYTES).ok();
    let entry =
        named.map_or(git_folder.into(), |path| git_folder.join(OsStr::from_bytes(path.trim_ascii_end())));
    let owner = entry.parent().filter(|_| entry.ends_with(".git") && entry.exists());
    owner.and_then(|owner| owner.canonicalize().ok()).is_some_and(|owner| owner != root)
}

fn guarded_paths(bounds: &Bounds<'_>) -> Vec<Guarded> {
    let folders = bounds.folders;
    // Each of these may be a link into a repository of dotfiles.
    let files = ["policy.toml", "config.toml", "mainframe.lock"].map(|name| folders.config.join(name));
    let links = files.iter().filter(|file| file.is_symlink());
    let paths = [&folders.data, &folders.config, &folders.state].into_iter().chain(links);
    paths.chain(&bounds.policy.approver).map(|path| Guarded::new(path)).collect()
}

impl Grants {
    pub fn gather(bounds: &Bounds<'_>) -> Result<Self> {
        let (mut grants, mut guarded) = (Self::default(), guarded_paths(bounds));
        let mut required = Vec::new();
        if bounds.policy.profile != Profile::Readonly {
            required = workspaces(bounds.policy, bounds.project);
        }
        let holds_project = required.iter().any(|folder| bounds.project.starts_with(folder));
        required.extend(repository(bounds.project).filter(|_| holds_project));
        if bounds.occupant == Occupant::Agent {
            let (state, memory) = (Dir::create_root(&bounds.folders.state)?, Root::create(bounds.folders)?);
            grants.writable.push(Ledger::open(bounds.folders)?.writable_folder());
            grants.writable.push(state.ensure_dir(JOBS_FOLDER)?.path().into());
            // A root that the user named is checked as any other folder is.
            let is_usual = memory.path() == state.join(MEMORY_FOLDER);
            if is_usual { &mut grants.writable } else { &mut required }.push(memory.path().into());
        }
        required.iter().try_for_each(|path| grants.require(path, &guarded))?;
        let always_guarded = guarded.len();
        if !holds_project {
            // Or a project in `/tmp` would be writable after all.
            guarded.push(Guarded::new(bounds.project));
        }
        let temps = tools::temp_folders();
        for path in temps.iter().chain(&tools::caches(bounds.occupant != Occupant::Nobody)) {
            if let Err((folder, _)) = grants.add(path, &guarded)
                && !grants.withheld.contains(&folder)
            {
                grants.withheld.push(folder);
            }
        }
        // Last, because a host's folder may lie in a cache, where it can be swapped for a link.
        for path in bounds.extra {
            grants.require(path, &guarded[..always_guarded])?;
            let is_granted = path.canonicalize().map_or(true, |target| grants.covers(&target));
            if let Some(link) = grants.planted_link(path).filter(|_| !is_granted) {
                return Err(Error::Planted { link: link.into() }.into());
            }
        }
        let mut resolved = temps.iter().filter_map(|temp| temp.canonicalize().ok());
        if resolved.next().is_some_and(|usual| !grants.covers(&usual)) {
            grants.other_temp = resolved.find(|temp| grants.covers(temp));
        }
        Ok(grants)
    }

    fn covers(&self, path: &Path) -> bool {
        self.writable.iter().any(|granted| path.starts_with(granted))
    }

    /// A link on the way to `path` that a confined command could have made.
    fn planted_link<'a>(&self, path: &'a Path) -> Option<&'a Path> {
        let is_writable = |folder: &Path| folder.canonicalize().is_ok_and(|at| self.covers(&at));
        path.ancestors().find(|link| link.is_symlink() && link.parent().is_some_and(is_writable))
    }

    fn require(&mut self, path: &Path, guarded: &[Guarded]) -> Result<(), Error> {
        self.add(path, guarded)
            .map_err(|(folder, exposed)| Error::Exposes { folder, guarded: exposed.target.clone() })
    }

    /// Passes over what is missing, and what is named inside an earlier grant: a confined command may
    /// have put a link there. The error has the resolved path, and what it would expose.
    fn add<'a>(&mut self, path: &Path, guarded: &'a [Guarded]) -> Result<(), (PathBuf, &'a Guarded)> {
        let Ok(found) = path.metadata() else { return Ok(()) };
        let Ok(resolved) = path.canonicalize() else { return Ok(()) };
        if self.covers(&resolved) || resolved != path && self.planted_link(path).is_some() {
            return Ok(());
        }
        if let Some(exposed) = guarded.iter().find(|guarded| guarded.is_exposed_by(&resolved, &found)) {
            return Err((resolved, exposed));
        }
        self.writable.push(resolved);
        Ok(())
    }
}
