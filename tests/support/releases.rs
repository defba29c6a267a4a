//! Releases of mainframe itself, in several versions, and a sandbox's view of the installed one.
//!
//! [`Packed::small`] needs no compiler: its `bin/mainframe` is a two-line script that starts a copy of
//! the built executable in which the version string has been overwritten. [`Packed::built`] is the
//! output of `release pack` from a real build.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Mutex;

use mainframe::VERSION;
use mainframe::platform::Platform;
use mainframe::text::shell_word;
use sha2::{Digest, Sha256};

use super::sandbox::executable;
use super::{Registry, Run, Sandbox, Tarball, words};

pub const SCRIPT: &str = include_str!("../../bootstrap/get-mainframe.sh");

/// This build's version with `digit` in place of its first.
pub fn version(digit: u8) -> String {
    format!("{digit}{}", &VERSION[1..])
}

pub fn sha256(bytes: &[u8]) -> String {
    hex::encode(Sha256::digest(bytes))
}

/// Kept between runs. Another user cannot write under `target/`, and gets a folder of its own.
fn cache() -> PathBuf {
    let folder = match std::env::var_os("MAINFRAME_TEST_BIN_DIR") {
        Some(_) => {
            std::env::temp_dir().join(format!("mainframe-releases-{}", rustix::process::geteuid().as_raw()))
        }
        None => Path::new(env!("CARGO_TARGET_TMPDIR")).join("releases"),
    };
    fs::create_dir_all(&folder).unwrap();
    folder
}

/// One of the built executables, changed so that it is [`version`]`(digit)`.
pub fn relabelled(name: &str, digit: u8) -> PathBuf {
    static ONE_AT_A_TIME: Mutex<()> = Mutex::new(());
    let _guard = ONE_AT_A_TIME.lock().unwrap();
    let (source, copy) = (executable(name), cache().join(version(digit)).join(name));
    let modified = |path: &Path| path.metadata().and_then(|metadata| metadata.modified()).ok();
    if modified(&copy) > modified(&source) {
        return copy;
    }
    let mut bytes = fs::read(source).unwrap();
    let tail = &VERSION.as_bytes()[1..];
    let mut start = 0;
    while let Some(found) = find(&bytes[start..], VERSION.as_bytes()) {
        bytes[start + found] = b'0' + digit;
        start += found + tail.len();
    }
    // Another process writes it, so that no child forked here can inherit a descriptor that keeps it busy.
    let script = r#"mkdir -p "${1%/*}" && cat >"$1.$$" && chmod 755 "$1.$$" && mv "$1.$$" "$1""#;
    let mut writer = Command::new("sh");
    let mut writer =
        writer.args(["-c", script, "sh"]).arg(&copy).stdin(std::process::Stdio::piped()).spawn().unwrap();
    std::io::Write::write_all(&mut writer.stdin.take().unwrap(), &bytes).unwrap();
    assert!(writer.wait().unwrap().success());
    copy
}

#[allow(unsafe_code, reason = "a loop over 40 MB takes seconds in an unoptimised build")]
fn find(bytes: &[u8], needle: &[u8]) -> Option<usize> {
    // SAFETY: both pointers come with the lengths of their slices.
    let found =
        unsafe { libc::memmem(bytes.as_ptr().cast(), bytes.len(), needle.as_ptr().cast(), needle.len()) };
    (!found.is_null()).then(|| found as usize - bytes.as_ptr() as usize)
}

/// The files of a release, before they are packed.
#[derive(Clone)]
pub struct Contents {
    pub version: String,
    pub files: BTreeMap<String, Vec<u8>>,
}

impl Contents {
    pub fn new(digit: u8) -> Self {
        Self::with_prelude(digit, "")
    }

    /// `prelude` is shell code that runs each time `bin/mainframe` starts.
    pub fn with_prelude(digit: u8, prelude: &str) -> Self {
        let (version, real) = (version(digit), relabelled("mainframe", digit));
        let files = [
            ("VERSION", format!("{version}\n")),
            (
                "bin/mainframe",
                format!("#!/bin/sh\n{prelude}\nexec {} \"$@\"\n", shell_word(real.to_str().unwrap())),
            ),
            ("bin/mainframe-gate", format!("#!/bin/sh\necho mainframe-gate {version}\n")),
        ];
        Self { version, files: files.map(|(path, text)| (path.into(), text.into())).into() }.listed()
    }

    /// Leaves `SHA256SUMS` as it was.
    pub fn with(mut self, path: &str, content: impl Into<Vec<u8>>) -> Self {
        self.files.insert(path.into(), content.into());
        self
    }

    /// Makes `SHA256SUMS` true.
    pub fn listed(mut self) -> Self {
        self.files.remove("SHA256SUMS");
        let list: String =
            self.files.iter().map(|(path, content)| format!("{}  {path}\n", sha256(content))).collect();
        self.with("SHA256SUMS", list)
    }

    pub fn pack(&self) -> Packed {
        self.pack_with(|tarball, _| tarball)
    }

    /// `add` also gets the top directory's name.
    pub fn pack_with(&self, add: impl FnOnce(Tarball, &str) -> Tarball) -> Packed {
        let top = format!("mainframe-{}-{}", self.version, Platform::current());
        let tarball = self.files.iter().fold(Tarball::default(), |tarball, (path, content)| {
            let mode = if path.starts_with("bin/") { 0o755 } else { 0o644 };
            tarball.entry(format!("{top}/{path}"), b'0', mode, content)
        });
        let (name, archive) = (format!("{top}.tar.gz"), add(tarball, &top).finish());
        Packed {
            version: self.version.clone(),
            checksum: format!("{}  {name}\n", sha256(&archive)),
            name,
            archive,
        }
    }
}

/// What an origin has of one release.
#[derive(Clone)]
pub struct Packed {
    pub version: String,
    /// The archive's file name.
    pub name: String,
    pub archive: Vec<u8>,
    pub checksum: String,
}

impl Packed {
    /// Under a kilobyte. A higher `digit`, from 1 to 9, is a newer version.
    pub fn small(digit: u8) -> Self {
        Contents::new(digit).pack()
    }

    /// An older and a newer small release.
    pub fn pair() -> [Self; 2] {
        [Self::small(1), Self::small(2)]
    }

    /// What `release pack` makes of `mainframe`, which has its gate beside it.
    pub fn built(mainframe: &Path) -> Self {
        let out = tempfile::tempdir().unwrap();
        let report =
            Run::of(Command::new(mainframe).args(["release", "pack", "--json", "--out"]).arg(out.path()));
        let report = report.expect("packed");
        let file = |index: usize| Path::new(report["files"][index].as_str().unwrap());
        assert_eq!(fs::read_to_string(file(2)).unwrap(), SCRIPT);
        Self {
            version: report["version"].as_str().unwrap().into(),
            name: file(0).file_name().unwrap().to_str().unwrap().into(),
            archive: fs::read(file(0)).unwrap(),
            checksum: fs::read_to_string(file(1)).unwrap(),
        }
    }

    /// Makes `folder` an origin that has this release, and the script.
    pub fn write_to(&self, folder: &Path) {
        fs::create_dir_all(folder).unwrap();
        fs::write(folder.join(&self.name), &self.archive).unwrap();
        fs::write(folder.join(format!("{}.sha256", self.name)), &self.checksum).unwrap();
        fs::write(folder.join("get-mainframe.sh"), SCRIPT).unwrap();
    }

    /// Makes `server.url` an origin that has this release.
    pub fn serve(&self, server: &Registry) {
        server.serve_file(&format!("/v{}/{}", self.version, self.name), self.archive.clone());
        server.serve_file(&format!("/v{}/{}.sha256", self.version, self.name), self.checksum.clone());
    }
}

/// Compiles a copy of the source as [`version`]`(9)`, on top of the dependencies that are already built.
pub fn second_build() -> PathBuf {
    let (source, work) = (Path::new(env!("CARGO_MANIFEST_DIR")), cache().join("second-build"));
    let (copy, built) = (work.join("source"), work.join("target/debug/mainframe"));
    let _ = fs::remove_dir_all(&copy);
    fs::create_dir_all(copy.join("tests")).unwrap();
    // With their times, so that an unchanged source is not compiled again.
    let parts = ["src", "manifests", "lock", "bootstrap", "build.rs"].map(|part| source.join(part));
    Run::of(Command::new("cp").arg("-Rp").args(parts).arg(&copy)).ok();
    let relabel = |name: &str| {
        let stated = |version: &str| format!("name = \"mainframe\"\nversion = \"{version}\"");
        fs::read_to_string(source.join(name)).unwrap().replace(&stated(VERSION), &stated(&version(9)))
    };
    let mut manifest: toml::Table = relabel("Cargo.toml").parse().unwrap();
    manifest.retain(|key, _| !["test", "bench", "example"].contains(&key));
    manifest.insert("workspace".into(), toml::Table::new().into());
    fs::write(copy.join("Cargo.toml"), manifest.to_string()).unwrap();
    fs::write(copy.join("Cargo.lock"), relabel("Cargo.lock")).unwrap();
    // Building a test gives the dependencies the features that they were built with here.
    fs::write(copy.join("tests/empty.rs"), "").unwrap();
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args(words("test --offline --no-run --test empty --target-dir")).arg(work.join("target"));
    cargo.env("CARGO_BUILD_BUILD_DIR", Path::new(env!("CARGO_TARGET_TMPDIR")).parent().unwrap());
    // Cargo set these for the running test, and build scripts that watch them would run again.
    let is_for_tests = |name: &str| name.starts_with("CARGO_PKG_") || name.starts_with("CARGO_MANIFEST_");
    for (name, _) in std::env::vars().filter(|(name, _)| is_for_tests(name) || name == "OUT_DIR") {
        cargo.env_remove(name);
    }
    Run::of(cargo.current_dir(&copy)).ok();
    built
}

impl Sandbox {
    /// A home in which `release` has been bootstrapped from [`Sandbox::origin`].
    pub fn bootstrapped(release: &Packed) -> Self {
        let sandbox = Self::new();
        Run::of(&mut sandbox.bootstrap(release)).expect("installed");
        sandbox
    }

    /// The folder that [`Sandbox::bootstrap`] installs from, and that upgrades then default to.
    pub fn origin(&self) -> PathBuf {
        self.root.join("origin")
    }

    /// Puts `release` at the origin, and gives the script's command for it, with `--json`.
    pub fn bootstrap(&self, release: &Packed) -> Command {
        release.write_to(&self.origin());
        let mut command = self.program("/bin/sh");
        command.arg(self.origin().join("get-mainframe.sh"));
        command.args(["--json", "--release-version", &release.version, "--from"]).arg(self.origin());
        command
    }

    /// Puts `release` at the origin, and gives the installed command's `upgrade` to it.
    pub fn upgrade(&self, release: &Packed) -> Command {
        release.write_to(&self.origin());
        self.installed(&format!("upgrade --version {} --yes", release.version))
    }

    pub fn link(&self) -> PathBuf {
        self.home.join(".local/bin/mainframe")
    }

    /// The installed command, with `--json`.
    pub fn installed(&self, line: &str) -> Command {
        let mut command = self.program(self.link());
        command.args(words(line)).arg("--json");
        command
    }

    /// What the installed command says its version is.
    pub fn installed_version(&self) -> String {
        Run::of(&mut self.installed("version")).ok().json()["version"].as_str().unwrap().into()
    }

    pub fn journal(&self) -> PathBuf {
        self.data().join("release/journal.json")
    }

    pub fn install_receipt(&self) -> PathBuf {
        self.data().join("release/receipt.json")
    }
}
