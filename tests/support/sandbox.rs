//! A scratch home in which the real executable runs with an empty environment.

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Output, Stdio};
use std::time::{Duration, Instant};

use serde_json::Value;

use super::{Registry, Release};

/// CI copies the executables to where another user can run them, and names that folder.
pub fn executable(name: &str) -> PathBuf {
    let built = Path::new(env!("CARGO_BIN_EXE_mainframe")).parent().unwrap();
    std::env::var_os("MAINFRAME_TEST_BIN_DIR").map_or(built.into(), PathBuf::from).join(name)
}

pub fn words(line: &str) -> Vec<&str> {
    line.split_whitespace().collect()
}

#[track_caller]
pub fn wait_until(what: &str, mut condition: impl FnMut() -> bool) {
    let start = Instant::now();
    while !condition() {
        assert!(start.elapsed() < Duration::from_secs(60), "gave up waiting for {what}");
        std::thread::sleep(Duration::from_millis(5));
    }
}

pub struct Sandbox {
    /// Holds the home and anything else that a test makes.
    pub root: PathBuf,
    /// Its name has a space and an accent.
    pub home: PathBuf,
    pub cwd: PathBuf,
    pub env: BTreeMap<String, String>,
}

impl Sandbox {
    pub fn new() -> Self {
        Self::inside(&std::env::temp_dir())
    }

    pub fn inside(parent: &Path) -> Self {
        let root = tempfile::Builder::new().prefix("mainframe-test-").tempdir_in(parent).unwrap().keep();
        let root = root.canonicalize().unwrap();
        let home = root.join("my homé");
        fs::create_dir(&home).unwrap();
        let env = [("HOME", home.to_str().unwrap()), ("PATH", "/usr/bin:/bin")];
        Self { env: env.map(|(k, v)| (k.into(), v.into())).into(), cwd: home.clone(), home, root }
    }

    /// A home whose config names `registry` and trusts its CA and its signing key.
    pub fn using(registry: &Registry) -> Self {
        let sandbox = Self::new();
        sandbox.configure(registry, "");
        sandbox
    }

    /// A home in which `release` is pinned and installed.
    pub fn with_installed(release: &Release) -> Self {
        let sandbox = Self::new();
        sandbox.pin(release);
        sandbox.install_offline(release).expect("installed");
        sandbox
    }

    pub fn configure(&self, registry: &Registry, extra: &str) {
        self.write(self.config().join("ca.pem"), &registry.ca_pem);
        let text =
            format!("registry = '{}'\nca_file = 'ca.pem'\n{extra}\n{}", registry.url, registry.key.config());
        self.write(self.config().join("config.toml"), text);
    }

    /// Makes `release` the only pin in the user's lock.
    pub fn pin(&self, release: &Release) {
        self.write(self.user_lock(), release.lock());
    }

    pub fn install_offline(&self, release: &Release) -> Run {
        release.write_to(&self.root.join("packages"));
        self.json(&format!(
            "host install {} --package-dir {} --yes",
            release.host,
            self.root.join("packages").display()
        ))
    }

    /// Makes a folder with a `.git` in it.
    pub fn project(&self, name: &str) -> PathBuf {
        fs::create_dir_all(self.root.join(name).join(".git")).unwrap();
        self.root.join(name)
    }

    pub fn data(&self) -> PathBuf {
        self.home.join(".local/share/mainframe")
    }

    pub fn config(&self) -> PathBuf {
        self.home.join(".config/mainframe")
    }

    pub fn user_lock(&self) -> PathBuf {
        self.config().join("mainframe.lock")
    }

    pub fn write(&self, path: impl AsRef<Path>, content: impl AsRef<[u8]>) {
        let path = self.cwd.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }

    /// Any program, in this sandbox's folder and environment.
    pub fn program(&self, program: impl AsRef<std::ffi::OsStr>) -> Command {
        let mut command = Command::new(program);
        command.env_clear().envs(&self.env).current_dir(&self.cwd);
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    /// `line` is split at white space; add other arguments to the result.
    pub fn command(&self, line: &str) -> Command {
        let mut command = self.program(executable("mainframe"));
        command.args(words(line));
        command
    }

    /// mainframe, started by another program such as `strace`.
    pub fn wrapped(&self, wrapper: &[&str], line: &str) -> Command {
        let mut command = self.program(wrapper[0]);
        command.args(&wrapper[1..]).arg(executable("mainframe")).args(words(line));
        command
    }

    pub fn run(&self, line: &str) -> Run {
        Run::of(&mut self.command(line))
    }

    pub fn json(&self, line: &str) -> Run {
        Run::of(self.command(line).arg("--json"))
    }

    pub fn start(&self, line: &str) -> Child {
        self.command(line).arg("--json").spawn().unwrap()
    }

    /// One host's entry in `host status --json`.
    pub fn status(&self, host: &str) -> Value {
        self.json(&format!("host status {host}")).json()["hosts"][0].take()
    }

    /// Such as `1.0.0 ready`.
    pub fn state(&self, host: &str) -> String {
        let status = self.status(host);
        format!("{} {}", status["version"].as_str().unwrap(), status["managed"]["state"].as_str().unwrap())
    }

    pub fn payload(&self, host: &str) -> PathBuf {
        self.status(host)["managed"]["path"].as_str().unwrap().into()
    }

    /// The names in one of the data folder's folders.
    pub fn names(&self, folder: &str) -> Vec<String> {
        let entries = fs::read_dir(self.data().join(folder)).into_iter().flatten();
        let mut names: Vec<_> =
            entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        names
    }

    #[track_caller]
    pub fn assert_no_debris(&self) {
        assert_eq!([self.names("staging"), self.names("trash")].concat(), [""; 0]);
    }
}

impl Drop for Sandbox {
    fn drop(&mut self) {
        let parent = mainframe::disk::Dir::open(self.root.parent().unwrap()).unwrap();
        let _ = parent.remove_tree(self.root.file_name().unwrap());
    }
}

/// Every path below `root`, with its mode and the hash of its content or of its link's target.
pub fn snapshot(root: &Path) -> BTreeMap<PathBuf, (u32, String)> {
    let (mut found, mut folders) = (BTreeMap::new(), vec![root.to_owned()]);
    while let Some(folder) = folders.pop() {
        for path in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
            let (metadata, mut hasher) = (path.symlink_metadata().unwrap(), blake3::Hasher::new());
            if metadata.is_dir() {
                folders.push(path.clone());
            } else if metadata.is_file() {
                hasher.update_reader(fs::File::open(&path).unwrap()).unwrap();
            } else if let Ok(target) = path.read_link() {
                hasher.update(target.as_os_str().as_encoded_bytes());
            }
            found.insert(
                path.strip_prefix(root).unwrap().into(),
                (metadata.mode() & 0o7777, hasher.finalize().to_string()),
            );
        }
    }
    found
}

pub fn set_mode(path: &Path, mode: u32) {
    fs::set_permissions(path, fs::Permissions::from_mode(mode)).unwrap();
}

/// Changes something read-only, and puts its mode back.
pub fn tamper(path: &Path, change: impl FnOnce()) {
    let mode = path.metadata().unwrap().mode();
    set_mode(path, 0o700);
    change();
    set_mode(path, mode);
}

pub fn signal(child: &Child, signal: rustix::process::Signal) {
    rustix::process::kill_process(rustix::process::Pid::from_child(child), signal).unwrap();
}

#[derive(Debug)]
pub struct Run {
    /// `None` after death by a signal.
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl From<Output> for Run {
    fn from(output: Output) -> Self {
        let text = |bytes: Vec<u8>| String::from_utf8_lossy(&bytes).into();
        Self { code: output.status.code(), stdout: text(output.stdout), stderr: text(output.stderr) }
    }
}

impl Run {
    pub fn of(command: &mut Command) -> Self {
        command.output().unwrap_or_else(|error| panic!("{command:?}: {error}")).into()
    }

    pub fn wait(child: Child) -> Self {
        child.wait_with_output().unwrap().into()
    }

    #[track_caller]
    pub fn ok(self) -> Self {
        assert_eq!(self.code, Some(0), "{self:#?}");
        self
    }

    #[track_caller]
    pub fn lines(&self) -> Vec<Value> {
        self.stdout
            .lines()
            .map(|line| serde_json::from_str(line).unwrap_or_else(|_| panic!("{self:#?}")))
            .collect()
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        let [line] = self.lines().try_into().unwrap_or_else(|_| panic!("not one line: {self:#?}"));
        line
    }

    /// The one JSON report, of a command that succeeded with this `result`.
    #[track_caller]
    pub fn expect(&self, result: &str) -> Value {
        let report = self.json();
        assert_eq!((self.code, &report["result"]), (Some(0), &result.into()), "{self:#?}");
        report
    }

    /// The message and suggestion of a command that failed with this code and changed nothing.
    #[track_caller]
    pub fn refused(&self, code: &str) -> String {
        let report = self.json();
        let exit = if matches!(code, "usage" | "consent-required") { 2 } else { 1 };
        assert_eq!((self.code, &report["error"]["code"]), (Some(exit), &code.into()), "{self:#?}");
        assert_eq!((&report["changed"], &report["mutation_state"]), (&false.into(), &"unchanged".into()));
        ["message", "suggestion"].map(|field| report["error"][field].as_str().unwrap()).join(" ")
    }

    /// As [`Run::refused`], and the words must name the cause.
    #[track_caller]
    pub fn refused_for(&self, code: &str, cause: &str) {
        let words = self.refused(code);
        assert!(words.contains(cause), "no `{cause}` in: {words}");
    }
}
