//! A release's gate: pinned by its receipt, and kept for as long as the release is.

use std::fs;
use std::path::Path;
use std::process::Command;

use mainframe::VERSION;
use mainframe::platform::Platform;

use super::stand_in;
use crate::support::releases::{Contents, Packed, sha256};
use crate::support::sandbox::{executable, tamper};
use crate::support::{Run, Tarball};

/// The built executables as a release. The system's gzip is far quicker than an unoptimised build's.
pub fn this_build(scratch: &Path) -> Packed {
    let files = ["mainframe", "mainframe-gate"]
        .map(|name| (format!("bin/{name}"), fs::read(executable(name)).unwrap()));
    let contents =
        Contents { version: VERSION.into(), files: files.into() }.with("VERSION", VERSION).listed();
    let top = format!("mainframe-{VERSION}-{}", Platform::current());
    let add =
        |tarball: Tarball, (path, content)| tarball.entry(format!("{top}/{path}"), b'0', 0o755, content);
    let mut tar = contents.files.into_iter().fold(Tarball::default(), add).0;
    tar.extend([0; 1024]);
    fs::write(scratch.join("release.tar"), tar).unwrap();
    let archive = Command::new("gzip").arg("-1c").arg(scratch.join("release.tar")).output().unwrap().stdout;
    let name = format!("{top}.tar.gz");
    Packed { version: VERSION.into(), checksum: format!("{}  {name}\n", sha256(&archive)), name, archive }
}

#[test]
fn a_releases_gate_must_match_its_receipt_and_is_kept_with_the_previous_release() {
    let sandbox = stand_in::with("opencode");
    let installed = |line: &str| Run::of(&mut sandbox.installed(line));
    Run::of(&mut sandbox.bootstrap(&this_build(&sandbox.root))).expect("installed");
    let shipped = sandbox.link().canonicalize().unwrap().with_file_name("mainframe-gate");
    let original = fs::read(&shipped).unwrap();
    tamper(&shipped, || fs::write(&shipped, format!("#!/bin/sh\necho mainframe-gate {VERSION}\n")).unwrap());
    installed("launch opencode").refused_for("corrupt", "bin/mainframe-gate");
    tamper(&shipped, || fs::write(&shipped, original).unwrap());

    installed("launch opencode").ok();
    let gate = installed("gate status").json()["gate"].take();
    assert!(installed("doctor").stdout.contains(gate["bundle_id"].as_str().unwrap()));
    for (digit, is_kept) in [(1, true), (2, false)] {
        Run::of(&mut sandbox.upgrade(&Packed::small(digit))).expect("upgraded");
        installed("host prune --yes").ok();
        assert_eq!(Path::new(gate["path"].as_str().unwrap()).exists(), is_kept);
    }
}
