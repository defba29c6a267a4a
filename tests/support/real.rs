//! Real packages, fetched once with npm into the ignored `.cache/`.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Mutex;

use super::{Release, Run};

pub const HOSTS: [(&str, &str); 5] = [
    ("claude-code", "2.1.358"),
    ("codex", "0.177.4"),
    ("copilot", "1.0.102"),
    ("gemini", "0.72.0"),
    ("opencode", "1.19.5"),
];

pub fn cache(folder: &str) -> PathBuf {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join(".cache").join(folder);
    std::fs::create_dir_all(&path).unwrap();
    path
}

/// The path of the archive, as `npm pack` names it.
pub fn npm_pack(package: &str, version: &str) -> PathBuf {
    static ONE_AT_A_TIME: Mutex<()> = Mutex::new(());
    let _guard = ONE_AT_A_TIME.lock();
    let name = format!("{}-{version}.tgz", package.replace('@', "").replace('/', "-"));
    let path = cache("npm").join(&name);
    if !path.exists() {
        let partial = tempfile::tempdir_in(cache("npm")).unwrap();
        Run::of(
            Command::new("npm")
                .args(["pack", "--silent", &format!("{package}@{version}")])
                .current_dir(&partial),
        )
        .ok();
        std::fs::rename(partial.path().join(name), &path).unwrap();
    }
    path
}

pub fn release(host: &str, version: &str) -> Release {
    let release = Release::new(host, version);
    release.with_archive(std::fs::read(npm_pack(&release.package, &release.package_version)).unwrap())
}

/// Installs a tool into the cache with scripts off, and gives the folder of its commands.
pub fn npm_install(spec: &str) -> PathBuf {
    let folder = cache(&format!("tools/{}", spec.replace('/', "-")));
    if !folder.join("node_modules/.package-lock.json").exists() {
        Run::of(
            Command::new("npm")
                .args(["install", "--silent", "--ignore-scripts", spec, "--prefix"])
                .arg(&folder),
        )
        .ok();
    }
    folder.join("node_modules/.bin")
}
