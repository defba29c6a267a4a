//! The files that no policy lets an agent change: mainframe's own, and the hosts' hook settings.

use std::cell::{OnceCell, RefCell};
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde_json::Value;

use super::effect::{Change, Reach};
use super::git::{State, status};
use super::names::{self, HOST_SETTINGS};
use super::place::{Places, Zone, resolved};
use crate::disk::{self, Optional};

const EXECUTABLES: [&str; 2] = ["mainframe", "mainframe-gate"];
const MOST_ASKED: usize = 32;

pub struct Guard<'a> {
    places: &'a Places,
    /// The guarded paths that can be named in advance, as they are named and where their links lead.
    known: OnceCell<Vec<PathBuf>>,
    states: RefCell<BTreeMap<PathBuf, Option<State>>>,
}

impl<'a> Guard<'a> {
    pub fn new(places: &'a Places) -> Self {
        Self { places, known: OnceCell::new(), states: RefCell::default() }
    }

    fn own_folders(&self) -> [&PathBuf; 3] {
        let folders = &self.places.surroundings.folders;
        [&folders.config, &folders.data, &folders.state]
    }

    fn known(&self) -> &[PathBuf] {
        self.known.get_or_init(|| {
            let roots = self.places.home().into_iter().chain([self.places.project.as_path()]);
            let mut paths: Vec<_> =
                roots.flat_map(|root| names::entries(HOST_SETTINGS).map(|name| root.join(name))).collect();
            for (variable, files) in [
                ("CLAUDE_CONFIG_DIR", ["settings.json", "hooks"]),
                ("CODEX_HOME", ["config.toml", "hooks.json"]),
            ] {
                paths.extend(
                    self.places
                        .variable(variable)
                        .iter()
                        .flat_map(|folder| files.map(|file| Path::new(folder).join(file))),
                );
            }
            let bins = self
                .places
                .home()
                .into_iter()
                .flat_map(|home| [".local/bin", ".cargo/bin"].map(|bin| home.join(bin)));
            // An executable inside the project is that project's build output.
            let beside = std::env::current_exe().ok().and_then(|own| Some(own.parent()?.to_owned()));
            let bins = bins.chain(beside.filter(|folder| !folder.starts_with(&self.places.project)));
            paths.extend(bins.flat_map(|bin| EXECUTABLES.map(|name| bin.join(name))));
            paths.extend(
                ["policy.toml", "config.toml", "mainframe.lock"].map(|name| self.own_folders()[0].join(name)),
            );
            let mut view = super::shell::View::default();
            paths.extend(self.own_folders().map(PathBuf::clone));
            let targets: Vec<_> = paths
                .iter()
                .map(|path| view.resolve(path, true))
                .filter(|target| !paths.contains(target))
                .collect();
            paths.extend(targets);
            paths
        })
    }

    /// Whether the change would weaken the gate.
    pub fn forbids(&self, path: &Path, change: &Change, reach: &Reach) -> bool {
        let is_inside = |guarded: &PathBuf| starts_with(path, guarded);
        if self.is_guarded_by_name(path) || self.known().iter().any(is_inside) {
            let is_own = || {
                self.own_folders().iter().any(|folder| path.starts_with(resolved(folder)))
                    || is_mainframes(path)
            };
            return match change {
                Change::Replace(Some(text)) | Change::Edit(Some(text)) => {
                    is_own() || !keeps_guarded_keys(path, text)
                }
                Change::Delete | Change::MoveAway => path.symlink_metadata().is_ok(),
                Change::Discard => self.is_changed_by_git(path, reach),
                _ => true,
            };
        }
        let mut enclosed =
            self.known().iter().filter(|guarded| starts_with(guarded, path) && !reach.spares(guarded));
        match change {
            Change::Delete | Change::MoveAway => enclosed.any(|guarded| guarded.symlink_metadata().is_ok()),
            // A folder moved, copied or linked into the place of `.claude` brings its own settings.
            Change::Replace(_) => enclosed.next().is_some() && !path.is_dir(),
            Change::Permissions { sweeping } => {
                *sweeping
                    && self.places.zone(path) != Zone::Project
                    && enclosed.any(|guarded| guarded.exists())
            }
            Change::Discard => enclosed.any(|guarded| {
                reach.takes(guarded) && guarded.is_file() && self.is_changed_by_git(guarded, reach)
            }),
            _ => false,
        }
    }

    /// Whether a reset or a clean would touch this guarded file.
    fn is_changed_by_git(&self, path: &Path, reach: &Reach) -> bool {
        let ask = || Some(status(crate::project::git_root(path)?, &[path], true)?.first()?.1);
        let mut states = self.states.borrow_mut();
        match (states.len() < MOST_ASKED).then(|| *states.entry(path.into()).or_insert_with(ask)) {
            None => true,
            Some(None) => false,
            Some(Some(State::Changed { .. })) => reach.unstaged,
            Some(Some(State::Untracked)) => reach.untracked,
            Some(Some(State::Ignored)) => reach.ignored,
        }
    }

    /// Hosts also read settings from other projects and from subfolders.
    fn is_guarded_by_name(&self, path: &Path) -> bool {
        let text = format!("{}/", path.to_string_lossy().to_ascii_lowercase());
        let is_setting = names::entries(HOST_SETTINGS).filter(|name| !name.starts_with('/')).any(|name| {
            text.match_indices(name)
                .any(|(at, _)| text[..at].ends_with('/') && text[at + name.len()..].starts_with('/'))
        });
        let is_executable = || EXECUTABLES.iter().any(|name| path.ends_with(Path::new("bin").join(name)));
        match self.places.zone(path) {
            Zone::Temp => false,
            Zone::Project => is_setting,
            _ => is_setting || is_executable(),
        }
    }
}

/// As [`Path::starts_with`], for resolved paths, and several times as fast.
fn starts_with(path: &Path, prefix: &Path) -> bool {
    let (path, prefix) = (path.as_os_str().as_encoded_bytes(), prefix.as_os_str().as_encoded_bytes());
    path.strip_prefix(prefix).is_some_and(|rest| rest.is_empty() || rest[0] == b'/' || prefix == b"/")
}

fn is_mainframes(path: &Path) -> bool {
    ["policy.toml", "mainframe.lock"].iter().any(|name| path.ends_with(name))
}

fn keeps_guarded_keys(path: &Path, new: &str) -> bool {
    let guarded = |text: &str| {
        let mut keys: BTreeMap<String, Value> = match path.extension()?.to_str()? {
            _ if text.trim().is_empty() => BTreeMap::new(),
            "json" | "jsonc" => serde_json::from_str(text.trim_start_matches('\u{feff}')).ok()?,
            "toml" => toml::from_str(text).ok()?,
            _ => return None,
        };
        keys.retain(|key, _| names::is_guarded_setting(key));
        Some(keys)
    };
    // Every key of a file that holds only hooks or trust is guarded.
    let is_all_guarded = path.ancestors().take(3).filter_map(Path::file_stem).any(|name| {
        ["hooks", "extensions", "policies", "trustedFolders"].iter().any(|guarded| name == *guarded)
    });
    let Ok(old) = disk::read_path(path, 1 << 20).optional() else { return false };
    let old = guarded(&String::from_utf8_lossy(&old.unwrap_or_default()));
    !is_all_guarded && old.is_some() && old == guarded(new)
}
