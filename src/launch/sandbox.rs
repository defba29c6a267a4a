//! `--sandbox`: what a host needs before the kernel confines it.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;

use super::manifest::{Manifest, first_place};
use super::{Error, arguments, probe};
use crate::Result;
use crate::disk::{self, Dir};
use crate::exec::confine::{Bounds, Network, Occupant, Plan};
use crate::folders::Folders;
use crate::gate::Policy;
use crate::host::Host;

const UNPACKED: &str = ".unpacked";

/// A host's own sandbox is never switched off for the user: it may deny more than ours, such as the network.
pub fn check(host: Host, manifest: &Manifest, given: &[OsString]) -> Result<(), Error> {
    let Some(own) = &manifest.own_sandbox else { return Ok(()) };
    let is_off = arguments::values(given, &own.options).last().is_some_and(|mode| *mode.value == *own.off)
        || arguments::find(arguments::options(given), &own.off_flags).is_some();
    if is_off {
        Ok(())
    } else {
        Err(Error::OwnSandbox { host, off: format!("{} {}", own.options[0], own.off) })
    }
}

/// Only what exists can be granted, so this first makes what the host would make on its first run.
pub fn plan(
    manifest: &Manifest,
    folders: &Folders,
    project: &Path,
    policy: &Policy,
    is_dry_run: bool,
) -> Result<Plan> {
    let extra: Vec<PathBuf> = manifest.writable.iter().filter_map(|places| first_place(places)).collect();
    for path in extra.iter().filter(|path| !is_dry_run && !path.exists()) {
        match path.extension() {
            Some(extension) if extension == "json" => disk::replace_path(path, b"{}\n", disk::PRIVATE_FILE)?,
            _ => drop(Dir::create_root(path)?),
        }
    }
    let occupant = if is_dry_run { Occupant::Nobody } else { Occupant::Agent };
    Plan::new(&Bounds {
        folders,
        project,
        policy,
        extra: &extra,
        occupant,
        network: Network::All,
        strict: true,
    })
}

/// Lets a host unpack its code now, so that the agent gets that cache read-only.
pub fn unpack(cache: &Path, host: Command) -> Result<()> {
    let cache = Dir::open(cache)?;
    if !cache.contains(UNPACKED)? {
        probe::version(host)?;
        cache.ensure_file(UNPACKED)?;
    }
    Ok(())
}
