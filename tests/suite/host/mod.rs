//! `mainframe host`.

mod archives;
mod command_line;
mod drift;
mod file_systems;
mod install;
mod mirrors;
mod passes;
mod pinning;
mod projects;
mod quarantine;
mod real;
mod signals;
mod terminal;
mod transfer;
mod update;
mod user_files;

use crate::support::{Registry, Release, Sandbox};

const DOWNLOAD: &str = "host install codex --download --yes";

/// A home that pins `release`, and a registry that has it.
fn serve(release: Release) -> (Release, Registry, Sandbox) {
    let registry = Registry::serving(&release);
    let sandbox = Sandbox::using(&registry);
    sandbox.pin(&release);
    (release, registry, sandbox)
}

fn served() -> (Release, Registry, Sandbox) {
    serve(Release::new("codex", "1.0.0"))
}

/// An empty home, and a registry with these versions of `host` for every platform.
fn published(host: &str, versions: &[&str]) -> (Registry, Sandbox) {
    let registry = Registry::start();
    versions.iter().for_each(|version| drop(registry.release(host, version)));
    let sandbox = Sandbox::using(&registry);
    (registry, sandbox)
}
