//! Bad releases and bad circumstances. Each is refused with the old release untouched.

use std::fs;
use std::os::unix::fs::symlink;

use super::{assert_refused, assert_settled_at, overwrite, payload, run};
use crate::support::releases::{Contents, Packed, sha256};
use crate::support::sandbox::tamper;
use crate::support::{Run, Sandbox};

/// With the code and the cause that `upgrade` gives.
fn bad_releases() -> Vec<(Packed, &'static str, &'static str)> {
    let (contents, good) = (Contents::new(2), Packed::small(2));
    let record = |checksum: String| Packed { checksum, ..good.clone() };
    let member =
        |path: &str, kind| contents.pack_with(|tar, top| tar.entry(format!("{top}/{path}"), kind, 0o755, ""));
    let with = |path, content: &str| contents.clone().with(path, content);
    let without = |path| {
        let mut contents = contents.clone();
        contents.files.remove(path);
        contents
    };
    let manifest = String::from_utf8(contents.files["SHA256SUMS"].clone()).unwrap();
    let outside = format!("{manifest}{}  ../receipt.json\n", sha256(b""));
    vec![
        (record(format!("{}  {}\n", sha256(b"other"), good.name)), "package-integrity", "expected"),
        (record(good.checksum.repeat(2)), "checksum-invalid", "more than one"),
        (record(format!("{}{}  other\n", good.checksum, sha256(b""))), "checksum-invalid", "2 records"),
        (record(good.checksum.replace("tar.gz", "zip")), "checksum-invalid", "zip"),
        (record(sha256(&good.archive)), "checksum-invalid", "line 1"),
        (record(String::new()), "checksum-invalid", "0 records"),
        (member("bin/link", b'2'), "package-archive", "link"),
        (member("bin/link", b'1'), "package-archive", "link"),
        (member("../escape", b'0'), "package-archive", ".."),
        (member("bin/extra", b'0'), "package-archive", "`bin/extra` is not listed"),
        (member("empty/", b'5'), "package-archive", "`empty` is not listed"),
        (with("bin/mainframe-gate", "exit 0").pack(), "package-integrity", "bin/mainframe-gate"),
        (with("VERSION", "0.0.7\n").listed().pack(), "package-archive", "VERSION says `0.0.7`"),
        (with("SHA256SUMS", &manifest.repeat(2)).pack(), "package-archive", "more than one"),
        (with("SHA256SUMS", &outside).pack(), "package-archive", "no `../receipt.json`"),
        (without("SHA256SUMS").pack(), "package-archive", "no `SHA256SUMS`"),
        (without("bin/mainframe-gate").listed().pack(), "package-archive", "no `bin/mainframe-gate`"),
    ]
}

#[test]
fn a_bad_release_is_refused_by_upgrade_by_a_dry_run_and_by_the_script() {
    let old = Packed::small(1);
    let sandbox = Sandbox::bootstrapped(&old);
    for (bad, code, cause) in bad_releases() {
        assert_refused(&sandbox, sandbox.upgrade(&bad), code, cause);
        assert_refused(
            &sandbox,
            sandbox.installed(&format!("upgrade --version {} --dry-run", bad.version)),
            code,
            cause,
        );
        assert_refused(&sandbox, sandbox.bootstrap(&bad), code, cause);
    }
    assert_settled_at(&sandbox, &old);
}

#[test]
fn a_bad_release_is_not_installed_in_the_first_place() {
    let sandbox = Sandbox::new();
    for (bad, code, _) in bad_releases() {
        let run = Run::of(&mut sandbox.bootstrap(&bad));
        assert!(run.code == Some(1) && (run.stdout.clone() + &run.stderr).contains(code), "{code}: {run:#?}");
        assert_eq!([sandbox.names("store"), sandbox.names("release")].concat(), [""; 0]);
        assert!(!sandbox.link().is_symlink());
    }
}

#[test]
fn a_prerelease_is_always_refused_and_a_downgrade_unless_it_is_allowed() {
    let [old, new] = Packed::pair();
    let sandbox = Sandbox::bootstrapped(&new);
    for version in ["9.0.0-rc.1", "9.0.0+build"] {
        let prerelease = Contents { version: version.into(), ..Contents::new(2) }.pack();
        assert_refused(&sandbox, sandbox.upgrade(&prerelease), "prerelease", version);
        assert_refused(&sandbox, sandbox.bootstrap(&prerelease), "prerelease", version);
    }
    assert_refused(&sandbox, sandbox.installed("upgrade --version latest --yes"), "usage", "latest");
    assert_refused(&sandbox, sandbox.upgrade(&old), "downgrade", "--allow-downgrade");
    assert_refused(&sandbox, sandbox.bootstrap(&old), "downgrade", "--allow-downgrade");
    Run::of(sandbox.bootstrap(&old).arg("--allow-downgrade")).expect("downgraded");
    assert_settled_at(&sandbox, &old);
}

#[test]
fn a_drifted_release_stops_an_upgrade_by_name_until_the_script_repairs_it() {
    let [old, new] = Packed::pair();
    for name in ["bin/mainframe-gate", "notes.txt", "link", "bin/mainframe"] {
        let sandbox = Sandbox::bootstrapped(&old);
        let path = payload(&sandbox, &old).join(name);
        match name {
            "link" => tamper(path.parent().unwrap(), || symlink("VERSION", &path).unwrap()),
            "notes.txt" => tamper(path.parent().unwrap(), || fs::write(&path, "mine").unwrap()),
            _ => overwrite(&path, &format!("#!/bin/sh\necho mainframe {}\n", old.version)),
        }
        assert_refused(&sandbox, sandbox.bootstrap(&new), "corrupt", &format!("payload/{name}"));
        if name != "bin/mainframe" {
            assert_refused(&sandbox, sandbox.upgrade(&new), "corrupt", "get-mainframe.sh --release-version");
        }
        let slot = Run::of(&mut sandbox.bootstrap(&old)).expect("repaired")["quarantine_id"].take();
        assert!(
            sandbox
                .data()
                .join("quarantine")
                .join(slot.as_str().unwrap())
                .join("payload")
                .join(name)
                .exists()
        );
        Run::of(&mut sandbox.upgrade(&new)).expect("upgraded");
    }
}

#[test]
fn a_damaged_previous_release_is_not_rolled_back_to() {
    let [old, new] = Packed::pair();
    let sandbox = Sandbox::bootstrapped(&old);
    Run::of(&mut sandbox.upgrade(&new)).expect("upgraded");
    overwrite(&payload(&sandbox, &old).join("VERSION"), "?");
    let remedy = format!("upgrade --version {} --allow-downgrade", old.version);
    assert_refused(&sandbox, sandbox.installed("upgrade --rollback --yes"), "corrupt", &remedy);
    run(&sandbox, &format!("{remedy} --yes")).expect("downgraded");
}

#[test]
fn a_foreign_file_at_the_links_path_is_never_replaced() {
    let [old, new] = Packed::pair();
    let sandbox = Sandbox::new();
    sandbox.write(sandbox.link(), "someone else's");
    Run::of(&mut sandbox.bootstrap(&old)).refused_for("foreign-file", "/.local/bin/mainframe");
    assert_eq!(fs::read(sandbox.link()).unwrap(), b"someone else's");
    fs::remove_file(sandbox.link()).unwrap();

    Run::of(&mut sandbox.bootstrap(&old)).expect("installed");
    fs::remove_file(sandbox.link()).unwrap();
    symlink(payload(&sandbox, &old).join("bin/mainframe"), sandbox.link()).unwrap();
    assert_refused(&sandbox, sandbox.upgrade(&new), "foreign-file", "mv ");
    assert_refused(&sandbox, sandbox.bootstrap(&new), "foreign-file", "mv ");
    fs::remove_file(sandbox.link()).unwrap();
    Run::of(&mut sandbox.bootstrap(&old)).expect("repaired");
    assert_settled_at(&sandbox, &old);
}

#[test]
fn a_build_that_was_not_bootstrapped_points_to_the_script() {
    let sandbox = Sandbox::new();
    assert_refused(
        &sandbox,
        sandbox.command("upgrade --version 9.0.0 --yes --json"),
        "not-installed",
        "get-mainframe.sh",
    );
}
