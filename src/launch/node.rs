//! Chooses the Node that runs a JavaScript host.

use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde::Deserialize;

use super::environment::Changes;
use super::program::{Executable, is_inside};
use super::state::State;
use super::{Error, manifest, probe};
use crate::gate::wildcard;
use crate::host::status::on_path;
use crate::platform::Platform;
use crate::{Result, disk};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Places {
    layouts: Vec<String>,
    shims: Vec<String>,
}

/// The first Node on PATH, if it can be trusted and is at least version `major`.
pub fn choose(major: u32, project: &Path, changes: &Changes, state: &State) -> Result<Executable> {
    let places: Places = manifest::parse(include_str!("../../manifests/launch/node.toml"))?;
    let command = |path: &Path| {
        let mut command = Command::new(path);
        changes.apply(command.current_dir("/"));
        command
    };
    let mut path = on_path("node").into_iter().next().ok_or(Error::NoNode { major })?;
    let untrusted = |path: &Path, reason| Err(Error::UntrustedNode { path: path.into(), reason }.into());
    if is_inside(&path, project) {
        return untrusted(&path, "it is inside the project");
    }
    if is_in(&places.shims, &path) {
        let mut shim = command(&path);
        shim.args(["-p", "process.execPath"]);
        let named = probe::ask(shim, "", |line| line.starts_with('/').then(|| PathBuf::from(line)))?;
        path = named.ok_or(Error::NoNode { major })?;
    }
    let node = Executable::at(&path)?;
    let found = node.path.metadata().map_err(|cause| disk::Error::io("inspect", &node.path, cause))?;
    let root = Path::new("/").metadata().map_or(0, |found| found.uid());
    if is_inside(&node.path, project) {
        return untrusted(&node.path, "it is inside the project");
    } else if Platform::of_executable(&disk::File::open(&node.path)?)?.is_empty() {
        return untrusted(&node.path, "it is a wrapper script");
    } else if !is_in(&places.layouts, &node.path) {
        return untrusted(&node.path, "no system, package manager or version manager keeps Node there");
    } else if found.mode() & 0o002 != 0
        || ![0, root, rustix::process::geteuid().as_raw()].contains(&found.uid())
    {
        return untrusted(&node.path, "another user can change it");
    }
    let version = node.version(state, || command(&node.path))?;
    if version.major < major.into() {
        return Err(Error::OldNode { path: node.path, version, major }.into());
    }
    Ok(node)
}

fn is_in(places: &[String], path: &Path) -> bool {
    places.iter().filter_map(|place| manifest::split_place(place)).any(|(base, pattern)| {
        let resolved = base.canonicalize().ok();
        let mut rests = [Some(base), resolved].into_iter().filter_map(|base| path.strip_prefix(base?).ok());
        rests.any(|rest| wildcard::matches(pattern, &rest.to_string_lossy()))
    })
}
