//! The real packages and their real metadata.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;

use mainframe::archive::VerifiedArchive;
use mainframe::disk::Dir;
use serde_json::{Value, json};

use crate::support::registry::LONG_AGO;
use crate::support::sandbox::snapshot;
use crate::support::system::with_usage;
use crate::support::{Registry, Release, Run, Sandbox, real};

/// Each path with its content and whether it is a folder or an executable.
fn contents(root: &Path) -> BTreeMap<PathBuf, (bool, String)> {
    let entry = |(path, (mode, hash)): (PathBuf, (u32, String))| {
        let is_open = root.join(&path).is_dir() || mode & 0o100 != 0;
        (path, (is_open, hash))
    };
    snapshot(root).into_iter().map(entry).collect()
}

fn contents_by_tar(sandbox: &Sandbox, archive: &Path) -> BTreeMap<PathBuf, (bool, String)> {
    let out = tempfile::tempdir_in(&sandbox.root).unwrap();
    Run::of(sandbox.program("tar").args(["--strip-components=1", "-xzf"]).arg(archive).current_dir(&out))
        .ok();
    contents(out.path())
}

fn printed_version(sandbox: &Sandbox, host: &str) -> String {
    let executable = sandbox.status(host)["managed"]["executable"].as_str().unwrap().to_owned();
    let home = tempfile::tempdir_in(&sandbox.root).unwrap();
    let mut command = sandbox.program("unshare");
    command.arg("--net").env("HOME", home.path()).env("PATH", std::env::var("PATH").unwrap());
    Run::of(command.args([&executable, "--version"])).ok().stdout
}

#[test]
#[ignore = "needs root and npm"]
fn the_native_hosts_install_and_run() {
    real::HOSTS
        .into_iter()
        .filter(|(host, _)| *host != "gemini")
        .for_each(installs_from_both_sources_and_runs);
}

#[test]
#[ignore = "needs root and npm"]
fn gemini_installs_and_runs() {
    installs_from_both_sources_and_runs(real::HOSTS[3]);
}

fn installs_from_both_sources_and_runs((host, version): (&str, &str)) {
    let (release, registry) = (real::release(host, version), Registry::start());
    registry.publish(&release, LONG_AGO);
    let (online, offline) = (Sandbox::using(&registry), Sandbox::new());
    let (run, usage) = with_usage(&online, &format!("host install {host} --download --yes"));
    let downloaded = run.expect("installed");
    assert!(downloaded["pinned_by"] == "shipped" && usage.peak_megabytes < 100, "{usage:?}");
    assert_eq!(online.status(host)["pinned_by"], "user");

    let folder = online.root.join("packages");
    online.json(&format!("host fetch {host} --to {}", folder.display())).expect("fetched");
    let copied = offline.json(&format!("host install {host} --package-dir {} --yes", folder.display()));
    assert_eq!(copied.expect("installed")["bundle_id"], downloaded["bundle_id"]);

    let mut expected = contents_by_tar(&online, &folder.join(release.packed_name()));
    expected.get_mut(Path::new(&release.entry_point)).unwrap().0 = true;
    for home in [&online, &offline] {
        assert_eq!(home.state(host), format!("{version} ready"));
        assert_eq!(contents(&home.payload(host)), expected);
    }
    assert!(printed_version(&offline, host).contains(version), "{host}");
}

#[test]
#[ignore = "needs root and npm"]
fn claude_code_updates_and_rolls_back_online_and_from_a_folder() {
    let registry = Registry::start();
    let (online, offline) = (Sandbox::using(&registry), Sandbox::new());
    let folder = online.root.join("packages").display().to_string();
    for (version, commands) in [
        ("2.1.350", ["pin claude@2.1.350", "install claude --download"]),
        ("2.1.358", ["update claude", "prune"]),
    ] {
        registry.publish(&real::release("claude-code", version), LONG_AGO);
        commands.iter().for_each(|command| drop(online.json(&format!("host {command} --yes")).ok()));
        online.json(&format!("host fetch claude --to {folder}")).expect("fetched");
        offline.json(&format!("host update claude --package-dir {folder} --yes")).expect("updated");
        assert!([&online, &offline].iter().all(|home| printed_version(home, "claude").contains(version)));
    }
    for home in [&online, &offline] {
        Run::of(&mut home.wrapped(&["unshare", "--net"], "host rollback claude --yes --json"))
            .expect("rolled-back");
        assert!(printed_version(home, "claude").contains("2.1.350"));
    }
}

#[test]
#[ignore = "needs npm"]
fn odd_archives_from_the_registry_extract_as_tar_extracts_them() {
    for (package, version) in [
        ("agent-base", "7.1.4"),
        ("pngjs", "7.0.0"),
        ("imap", "0.8.19"),
        ("is", "0.0.7"),
        ("fd-lock", "1.2.0"),
    ] {
        let (sandbox, path) = (Sandbox::new(), real::npm_pack(package, version));
        let sri =
            Release::new("codex", "1.0.0").with_archive(std::fs::read(&path).unwrap()).sri().parse().unwrap();
        let name = path.file_name().unwrap().to_str().unwrap();
        let archive = VerifiedArchive::open(&Dir::open(path.parent().unwrap()).unwrap(), name, &sri).unwrap();
        archive.extract(&Dir::open(&sandbox.home).unwrap(), "").unwrap();
        assert_eq!(contents(&sandbox.home), contents_by_tar(&sandbox, &path), "{package}");
    }
}

/// Node's own dates and arithmetic, as a second opinion.
const EXPECTED_CHOICE: &str = r"
    const [file, days] = process.argv.slice(1), p = JSON.parse(require('fs').readFileSync(file));
    const rank = v => v.split('.').reduce((sum, part) => sum * 1e5 + Number(part), 0);
    const eligible = Object.keys(p.versions).filter(v => /^\d+\.\d+\.\d+$/.test(v)
        && rank(v) <= rank(p['dist-tags'].latest) && Date.now() - Date.parse(p.time[v]) >= days * 864e5);
    console.log(eligible.sort((a, b) => rank(b) - rank(a))[0]);";

#[test]
#[ignore = "needs npm"]
fn version_choice_is_right_on_the_real_version_lists() {
    let registry = Registry::start();
    let sandbox = Sandbox::using(&registry);
    for (host, _) in real::HOSTS {
        let release = Release::new(host, "0.0.0");
        let package = release.host.manifest().unwrap().versions_from;
        let view =
            Run::of(Command::new("npm").args(["view", "--json", &package, "versions", "time", "dist-tags"]))
                .ok();
        let mut packument: Value = serde_json::from_str(&view.stdout).unwrap();
        let versions = packument["versions"].as_array().unwrap().iter();
        packument["versions"] =
            versions.map(|version| (version.as_str().unwrap().to_owned(), json!({}))).collect();
        sandbox.write("packument.json", packument.to_string());
        registry.edit(&package, |served| *served = packument);
        sandbox.pin(&release);
        for days in ["1", "30", "200"] {
            let expected = Run::of(
                Command::new("node")
                    .args(["-e", EXPECTED_CHOICE, "packument.json", days])
                    .current_dir(&sandbox.home),
            );
            let report = sandbox.json(&format!("host outdated {host} --min-age {days}d")).expect("outdated");
            assert_eq!(report["available"], expected.ok().stdout.trim(), "{host}, {days} days");
        }
    }
}
