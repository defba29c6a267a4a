//! mainframe's own releases, and `doctor`.

mod doctor;
mod health;
mod real_builds;
mod recovery;
mod refusals;
mod script;
mod signatures;
mod switching;
mod uninstall;

use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;
use std::process::Command;
use std::sync::atomic::{AtomicBool, Ordering};

use crate::support::releases::{Contents, Packed};
use crate::support::sandbox::{snapshot, tamper};
use crate::support::{Run, Sandbox};

/// Shell code that is true when the release was started through the link, and so after the swap.
const AFTER_SWAP: &str = r#"[ "${0#*/.local/bin/}" != "$0" ]"#;

type Files = BTreeMap<PathBuf, (u32, String)>;

fn run(sandbox: &Sandbox, line: &str) -> Run {
    Run::of(&mut sandbox.installed(line))
}

/// Runs a command that must be refused, and must leave the whole home as it was.
#[track_caller]
fn assert_refused(sandbox: &Sandbox, mut command: Command, code: &str, cause: &str) {
    let before: Files = snapshot(&sandbox.home);
    let run = Run::of(&mut command);
    if run.stdout.is_empty() {
        // The script's own refusals are text.
        assert!(run.code > Some(0) && run.stderr.contains(&format!("error[{code}]")), "{run:#?}");
        assert!(run.stderr.contains(cause), "{run:#?}");
    } else {
        run.refused_for(code, cause);
    }
    assert_eq!(snapshot(&sandbox.home), before);
}

/// The versions of the releases in the store.
fn releases(sandbox: &Sandbox) -> Vec<String> {
    let version = |name: &String| Some(name.strip_prefix("mainframe-")?.split('-').next()?.to_owned());
    sandbox.names("store").iter().filter_map(version).collect()
}

fn payload(sandbox: &Sandbox, release: &Packed) -> PathBuf {
    let prefix = format!("mainframe-{}-", release.version);
    let name = sandbox.names("store").into_iter().find(|name| name.starts_with(&prefix)).unwrap();
    sandbox.data().join("store").join(name).join("payload")
}

fn overwrite(path: &std::path::Path, content: &str) {
    tamper(path, || fs::write(path, content).unwrap());
}

#[track_caller]
fn assert_settled_at(sandbox: &Sandbox, release: &Packed) {
    assert_eq!(sandbox.installed_version(), release.version);
    assert_eq!(sandbox.names("release"), ["current", "receipt.json"]);
    assert_eq!(fs::read_dir(sandbox.link().parent().unwrap()).unwrap().count(), 1);
    sandbox.assert_no_debris();
}

/// A release that, once armed, kills whoever first checks its health after the swap.
fn deadly(digit: u8, afterwards: &str) -> Packed {
    // Tests add `--json`, so a bare `version` comes from the health check and never from this process.
    let armed = r#"[ "$*" = version ] && rm "$HOME/../armed" 2>/dev/null"#;
    Contents::with_prelude(
        digit,
        &format!("if {AFTER_SWAP}; then {armed} && kill -KILL $PPID; {afterwards}\nfi"),
    )
    .pack()
}

#[track_caller]
fn killed_after_swap(sandbox: &Sandbox, mut command: Command) -> Run {
    sandbox.write(sandbox.root.join("armed"), "");
    let run = Run::of(&mut command);
    assert!(run.stdout.is_empty() && sandbox.journal().exists(), "{run:#?}");
    run
}

/// Runs `check` again and again on another thread for as long as `work` takes.
fn meanwhile(check: impl Fn() + Sync, work: impl FnOnce()) {
    struct Stop<'a>(&'a AtomicBool);
    impl Drop for Stop<'_> {
        fn drop(&mut self) {
            self.0.store(true, Ordering::Relaxed);
        }
    }
    let is_done = AtomicBool::new(false);
    std::thread::scope(|scope| {
        scope.spawn(|| {
            while !is_done.load(Ordering::Relaxed) {
                check();
            }
        });
        let _stop = Stop(&is_done);
        work();
    });
}
