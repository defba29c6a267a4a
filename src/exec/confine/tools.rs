//! Where build tools write outside a project.

use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use crate::disk::Dir;
use crate::folders::{absolute_variable, home};
use crate::gate;

/// Variables that move a cache or a build's output.
const CACHE_VARIABLES: [&str; 10] = [
    "XDG_CACHE_HOME",
    "CARGO_TARGET_DIR",
    "CCACHE_DIR",
    "SCCACHE_DIR",
    "GOCACHE",
    "GOMODCACHE",
    "npm_config_cache",
    "NPM_CONFIG_CACHE",
    "PIP_CACHE_DIR",
    "UV_CACHE_DIR",
];

/// Not cargo's whole home, which also has its executables, its config and its credentials.
const IN_CARGO_HOME: [&str; 5] =
    ["registry", "git", ".package-cache", ".package-cache-mutate", ".global-cache"];

/// Caches that a confined tool could not make for itself on first use, by the program that needs them.
const FIRST_USE: [(&str, &str); 5] = [
    ("npm", ".npm"),
    ("pnpm", ".local/share/pnpm/store"),
    ("bun", ".bun/install/cache"),
    ("go", "go/pkg"),
    ("mvn", ".m2/repository"),
];

/// The one in use comes first.
pub fn temp_folders() -> Vec<PathBuf> {
    absolute_variable("TMPDIR").into_iter().chain(gate::TEMP_FOLDERS.map(PathBuf::from)).collect()
}

/// Sorted, so that a folder comes before what is in it.
pub fn caches(make_missing: bool) -> Vec<PathBuf> {
    let mut caches: Vec<PathBuf> = CACHE_VARIABLES.into_iter().filter_map(absolute_variable).collect();
    let mut wanted = Vec::new();
    if let Some(home) = home().filter(|home| home.is_dir()) {
        caches.extend(gate::home_caches().map(|cache| home.join(cache)));
        wanted.push(absolute_variable("XDG_CACHE_HOME").unwrap_or_else(|| home.join(".cache")));
        let lacking = FIRST_USE.into_iter().filter(|(_, cache)| !home.join(cache).exists());
        let used = lacking.filter(|(program, _)| !crate::host::status::on_path(program).is_empty());
        wanted.extend(used.map(|(_, cache)| home.join(cache)));
    }
    let cargo = absolute_variable("CARGO_HOME").or_else(|| Some(home()?.join(".cargo")));
    if let Some(cargo) = cargo.filter(|cargo| cargo.is_dir()) {
        caches.extend(IN_CARGO_HOME.map(|name| cargo.join(name)));
        wanted.extend(["registry", "git"].map(|name| cargo.join(name)));
    }
    for cache in wanted.iter().filter(|cache| make_missing && !cache.exists() && !would_lock_out_owner(cache))
    {
        // On a read-only home the tool itself will say what it lacks.
        let _ = Dir::create_root(cache);
    }
    caches.sort_unstable();
    caches.dedup();
    caches
}

/// A cache that root made in a user's home would break that user's tool for good.
fn would_lock_out_owner(cache: &Path) -> bool {
    let around = || cache.ancestors().find_map(|folder| folder.metadata().ok());
    rustix::process::geteuid().is_root() && around().is_some_and(|found| found.uid() != 0)
}
