//! Installing, from each source.

use std::fs;
use std::os::unix::fs::symlink;

use super::{DOWNLOAD, served};
use crate::support::sandbox::{set_mode, snapshot};
use crate::support::{Fault, Release, Run, Sandbox, wait_until};

#[test]
fn download_and_a_fetched_folder_give_the_same_bundle_under_two_homes() {
    let (release, registry, first) = served();
    let downloaded = first.json(DOWNLOAD).expect("installed");
    assert_eq!((&downloaded["changed"], &downloaded["network_attempted"]), (&true.into(), &true.into()));
    assert_eq!(downloaded["command"], "host install");
    assert_eq!(registry.state().requests[0].path, release.url_path());
    assert_eq!(fs::read(first.payload("codex").join(&release.entry_point)).unwrap(), release.program());

    let folder = first.root.join("new/packages");
    first.json(&format!("host fetch codex --to {}", folder.display())).expect("fetched");
    first.json(&format!("host fetch --to {}", folder.display())).expect("already-fetched");
    let second = Sandbox::new();
    second.pin(&release);
    let offline = second
        .json(&format!("host install codex --package-dir {} --yes", folder.display()))
        .expect("installed");
    assert_eq!(offline["network_attempted"], false);
    assert_eq!(offline["bundle_id"], downloaded["bundle_id"]);
    assert_eq!(snapshot(&first.data().join("store")), snapshot(&second.data().join("store")));
    first.assert_no_debris();
}

#[test]
fn a_satisfied_pin_needs_no_consent_and_makes_no_request() {
    let (_, registry, sandbox) = served();
    sandbox.json("host install codex --download").refused("consent-required");
    assert_eq!(registry.state().connections, 0);
    assert!(!sandbox.data().exists());
    sandbox.json(DOWNLOAD).expect("installed");
    let again = sandbox.json("host install CODEX codex --download").expect("already-installed");
    assert_eq!((&again["changed"], registry.state().requests.len()), (&false.into(), 1));
}

#[test]
fn a_dry_run_checks_everything_and_leaves_nothing() {
    let (release, registry, sandbox) = served();
    let before = snapshot(&sandbox.home);
    let rehearsed = sandbox.json("host install codex --download --dry-run").expect("would-install");
    registry.serve_file(&release.url_path(), "other bytes");
    sandbox.json("host install codex --download --dry-run").refused("package-integrity");
    assert_eq!(snapshot(&sandbox.home), before);
    assert_eq!(sandbox.install_offline(&release).expect("installed")["bundle_id"], rehearsed["bundle_id"]);
}

#[test]
fn modes_do_not_depend_on_the_umask() {
    for umask in ["000", "777"] {
        let (release, _registry, sandbox) = served();
        let script = format!("umask {umask}; exec \"$0\" \"$@\" --json");
        Run::of(&mut sandbox.wrapped(&["sh", "-c", &script], DOWNLOAD)).expect("installed");
        for (path, (mode, _)) in snapshot(&sandbox.home.join(".local")) {
            let is_open =
                sandbox.home.join(".local").join(&path).is_dir() || path.ends_with(&release.entry_point);
            let writable = if path.iter().any(|part| part == "payload") { 0 } else { 0o200 };
            assert_eq!(mode, writable | if is_open { 0o500 } else { 0o400 }, "{path:?}");
        }
    }
}

#[test]
fn racing_installers_meet_at_one_generation() {
    let (release, registry, sandbox) = served();
    registry.inject(vec![Fault::Stall(10); 4]);
    let racers: Vec<_> = (0..4).map(|_| sandbox.start(DOWNLOAD)).collect();
    wait_until("four downloads", || registry.state().stalled == 4);
    // The lifecycle lock is not held through a download, and live workspaces are not swept.
    let other = Release::new("gemini", "1.0.0");
    sandbox.write(sandbox.user_lock(), release.lock() + &other.lock());
    sandbox.install_offline(&other).expect("installed");
    registry.unstall();
    let mut results: Vec<_> =
        racers.into_iter().map(|racer| Run::wait(racer).ok().json()["result"].to_string()).collect();
    results.sort();
    assert_eq!(results.concat(), r#""already-installed""already-installed""already-installed""installed""#);
    assert_eq!(sandbox.names("store").len(), 2);
    sandbox.assert_no_debris();
}

#[test]
fn one_host_failing_does_not_stop_the_others() {
    let (release, _registry, sandbox) = served();
    sandbox.write(sandbox.user_lock(), release.lock() + &Release::new("gemini", "1.0.0").lock());
    let run = sandbox.json("host install gemini codex --download --yes");
    let [gemini, codex] = run.lines().try_into().unwrap();
    assert_eq!((run.code, &codex["result"]), (Some(1), &"installed".into()));
    assert_eq!(gemini["error"]["code"], "package-not-found");
    assert!(gemini["error"]["message"].as_str().unwrap().contains("@google/gemini-cli"));
}

#[test]
fn debris_never_blocks_a_retry_and_is_swept() {
    let (_, registry, sandbox) = served();
    registry.inject([Fault::Stall(10)]);
    let mut killed = sandbox.start(DOWNLOAD);
    wait_until("the download", || registry.state().stalled == 1);
    killed.kill().unwrap();
    killed.wait().unwrap();
    assert!(!sandbox.names("staging").is_empty());
    for folder in ["staging/old/generation/payload", "trash/old/payload"] {
        sandbox.write(sandbox.data().join(folder).join("half"), "x");
        set_mode(&sandbox.data().join(folder), 0o500);
    }
    sandbox.json(DOWNLOAD).expect("installed");
    sandbox.assert_no_debris();
}

#[test]
fn a_folder_may_name_the_archive_either_way_but_it_must_be_a_plain_file() {
    let (release, _registry, sandbox) = served();
    let install = || sandbox.json("host install codex --package-dir packages --yes");
    let name = sandbox.home.join("packages").join(release.url_path().rsplit('/').next().unwrap());
    sandbox.write("packages/elsewhere", &*release.archive);
    install().refused_for("package-not-found", &release.packed_name());
    symlink("elsewhere", &name).unwrap();
    install().refused_for("package-archive", "regular file with a single link");
    fs::remove_file(&name).unwrap();
    fs::hard_link(sandbox.home.join("packages/elsewhere"), &name).unwrap();
    install().refused_for("package-archive", "single link");
    fs::remove_file(sandbox.home.join("packages/elsewhere")).unwrap();
    install().expect("installed");
}

#[test]
fn a_home_may_be_a_link_and_may_move() {
    let release = Release::new("codex", "1.0.0");
    let mut sandbox = Sandbox::with_installed(&release);
    let bundle = sandbox.status("codex")["managed"]["bundle_id"].take();
    fs::rename(&sandbox.home, sandbox.root.join("moved")).unwrap();
    symlink("moved", sandbox.root.join("link")).unwrap();
    sandbox.cwd = sandbox.root.clone();
    sandbox.env.insert("HOME".into(), sandbox.root.join("link").display().to_string());
    sandbox.env.insert("XDG_DATA_HOME".into(), "relative".into());
    sandbox.env.insert("XDG_CONFIG_HOME".into(), String::new());
    assert_eq!(sandbox.install_offline(&release).expect("already-installed")["bundle_id"], bundle);
    assert!(sandbox.payload("codex").starts_with(sandbox.root.join("moved")));
}

#[test]
fn an_unsafe_store_is_refused() {
    let sandbox = Sandbox::with_installed(&Release::new("codex", "1.0.0"));
    set_mode(&sandbox.data(), 0o770);
    sandbox.json("host status").refused_for("unsafe-path", "chmod 700");
    set_mode(&sandbox.data(), 0o700);
    fs::rename(sandbox.data().join("store"), sandbox.root.join("outside")).unwrap();
    symlink(sandbox.root.join("outside"), sandbox.data().join("store")).unwrap();
    for command in ["host status", "host remove codex --yes", "host prune --yes"] {
        sandbox.json(command).refused("unsafe-path");
    }
}

#[test]
fn running_out_of_open_files_is_not_blamed_on_the_disk() {
    let release = Release::new("codex", "1.0.0")
        .with(|tarball| (0..100).fold(tarball, |tarball, n| tarball.file(format!("package/{n}"), "")));
    let sandbox = Sandbox::new();
    sandbox.pin(&release);
    release.write_to(&sandbox.home);
    let limited = ["sh", "-c", "ulimit -n 40 && exec \"$@\"", "sh"];
    let mut install = sandbox.wrapped(&limited, "host install codex --package-dir . --yes --json");
    crate::support::Run::of(&mut install).refused("resources");
    sandbox.assert_no_debris();
}
