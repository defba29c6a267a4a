//! Decides which paths a confined process may write to.

use std::path::{Path, PathBuf};

use super::guarded::Guarded;
use super::{Bounds, Error, Occupant, tools};
use crate::Result;
use crate::disk::Dir;
use crate::exec::JOBS_FOLDER;
use crate::gate::{self, Ledger, Policy, Profile};
use crate::memory::{MEMORY_FOLDER, Root};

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
    let shared = match own.parent() {
        Some(parent) if parent.ends_with("worktrees") && own.join("commondir").exists() => parent.parent()?,
        _ => &own,
    };
    (shared.join("HEAD").is_file() && shared.join("objects").is_dir()).then(|| shared.into())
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
        required.extend_from_slice(bounds.extra);
        if bounds.occupant == Occupant::Agent {
            let (state, memory) = (Dir::create_root(&bounds.folders.state)?, Root::create(bounds.folders)?);
            grants.writable.push(Ledger::open(bounds.folders)?.writable_folder());
            grants.writable.push(state.ensure_dir(JOBS_FOLDER)?.path().into());
            // A root that the user named is checked as any other folder is.
            let is_usual = memory.path() == state.join(MEMORY_FOLDER);
            if is_usual { &mut grants.writable } else { &mut required }.push(memory.path().into());
        }
        for path in &required {
            if let Err((folder, exposed)) = grants.add(path, &guarded) {
                return Err(Error::Exposes { folder, guarded: exposed.target.clone() }.into());
            }
        }
        if !holds_project {
            // Or a project in `/tmp` would be writable after all.
            guarded.push(Guarded::new(bounds.project));
        }
        let temps = tools::temp_folders();
        for path in temps.iter().chain(&tools::caches()) {
            if let Err((folder, _)) = grants.add(path, &guarded)
                && !grants.withheld.contains(&folder)
            {
                grants.withheld.push(folder);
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

    /// Passes over what is missing, and what is named inside an earlier grant: a confined command may
    /// have put a link there. The error has the resolved path, and what it would expose.
    fn add<'a>(&mut self, path: &Path, guarded: &'a [Guarded]) -> Result<(), (PathBuf, &'a Guarded)> {
        let Ok(found) = path.metadata() else { return Ok(()) };
        let Ok(resolved) = path.canonicalize() else { return Ok(()) };
        let is_planted = |link: &Path| {
            link.is_symlink()
                && link
                    .parent()
                    .and_then(|folder| folder.canonicalize().ok())
                    .is_some_and(|at| self.covers(&at))
        };
        if self.covers(&resolved) || resolved != path && path.ancestors().any(is_planted) {
            return Ok(());
        }
        if let Some(exposed) = guarded.iter().find(|guarded| guarded.is_exposed_by(&resolved, &found)) {
            return Err((resolved, exposed));
        }
        self.writable.push(resolved);
        Ok(())
    }
}
