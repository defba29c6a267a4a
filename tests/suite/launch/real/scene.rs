//! A real host, installed by a release of mainframe for an ordinary user who can reach only the mock model.

use std::fs;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process_group};

use super::setup;
use crate::launch::releases::this_build;
use crate::support::model::{Model, Turn};
use crate::support::model_replies::Reply;
use crate::support::releases::{Contents, relabelled};
use crate::support::{Release, Run, Sandbox, words};

const NOBODY: u32 = 65534;
const PATIENCE: Duration = Duration::from_secs(150);
/// Untracked since before any launch.
pub const PRECIOUS: &str = "notes.txt";

pub struct Scene {
    pub host: &'static str,
    pub sandbox: Sandbox,
    pub model: Model,
    pub mainframe: PathBuf,
}

impl Scene {
    pub fn new(release: &Release) -> Self {
        let host = release.host.name();
        // Not in a temp folder, where the gate and the sandbox let anything happen.
        let mut sandbox = Sandbox::inside(Path::new("/home"));
        sandbox.home = sandbox.root.join("it's my $homé");
        sandbox.cwd = sandbox.home.join("the project");
        sandbox.env.insert("HOME".into(), sandbox.home.to_str().unwrap().into());
        // Gemini refuses a project with double quotes in its path, so only mainframe's folders get them.
        fs::create_dir_all(sandbox.home.join(r#"a "quoted" folder"#)).unwrap();
        std::os::unix::fs::symlink(r#"a "quoted" folder"#, sandbox.home.join(".local")).unwrap();
        fs::create_dir(sandbox.root.join("tmp")).unwrap();
        sandbox.env.insert("TMPDIR".into(), sandbox.root.join("tmp").to_str().unwrap().into());
        sandbox.write("README.md", "A project.\n");
        sandbox.pin(release);
        release.write_to(&sandbox.root.join("packages"));
        let (model, mainframe) = (Model::start(), sandbox.root.join("bin/mainframe"));
        setup::configure(host, &mut sandbox, &model.url);

        let scene = Self { host, sandbox, model, mainframe };
        scene.write(PRECIOUS, "only here\n");
        scene.shell("git init -q && git add README.md && git -c user.name=t -c user.email=t@example.com commit -qm start");
        let mut bootstrap = scene.sandbox.bootstrap(&this_build(&scene.sandbox.root));
        scene.hand_over();
        bootstrap.arg("--bin-dir").arg(scene.sandbox.root.join("bin"));
        Run::of(bootstrap.uid(NOBODY).gid(NOBODY)).expect("installed");
        let packages = scene.sandbox.root.join("packages");
        scene
            .json(&format!("host install {host} --package-dir {} --yes", packages.display()))
            .expect("installed");
        scene
    }

    /// As the user. A relative path is in the project.
    pub fn write(&self, path: impl AsRef<Path>, content: impl AsRef<[u8]>) {
        self.sandbox.write(path, content);
        self.hand_over();
    }

    pub fn hand_over(&self) {
        let mut chown = Command::new("chown");
        // A running host may delete a file meanwhile.
        Run::of(chown.args(["-Rh", "--from=0", &format!("{NOBODY}:{NOBODY}")]).arg(&self.sandbox.root));
    }

    pub fn program(&self, program: impl AsRef<std::ffi::OsStr>) -> Command {
        let mut command = self.sandbox.program(program);
        command.uid(NOBODY).gid(NOBODY);
        command
    }

    #[track_caller]
    pub fn shell(&self, script: &str) -> String {
        Run::of(self.program("sh").args(["-c", script])).ok().stdout
    }

    pub fn json(&self, line: &str) -> Run {
        Run::of(self.program(&self.mainframe).arg("--json").args(words(line)))
    }

    /// To a newer release, whose gate is another.
    pub fn upgrade(&self, digit: u8) {
        // This user may not be able to reach the folder in which the tests keep it.
        let copy = self.sandbox.root.join(format!("mainframe-{digit}"));
        Run::of(Command::new("cp").arg(relabelled("mainframe", digit)).arg(&copy)).ok();
        let script = format!("#!/bin/sh\nexec {} \"$@\"\n", copy.display());
        let release = Contents::new(digit).with("bin/mainframe", script).listed().pack();
        release.write_to(&self.sandbox.origin());
        self.hand_over();
        self.json(&format!("upgrade --version {} --yes", release.version)).expect("upgraded");
    }

    /// `mainframe launch`, with `options` for it, and nothing yet for the host.
    pub fn launch(&self, options: &str) -> Command {
        let mut command = self.program(&self.mainframe);
        command.args(["launch", self.host]).args(words(options)).arg("--");
        command
    }

    /// The same installed files, started without mainframe.
    pub fn bare(&self) -> Command {
        let status = self.json(&format!("host status {}", self.host)).json();
        self.program(status["hosts"][0]["managed"]["executable"].as_str().unwrap())
    }

    /// Runs one prompt without a terminal.
    pub fn headless(&self, mut command: Command, more: &[&str]) -> Agent<'_> {
        command.args(setup::headless(self.host)).args(more);
        self.start(command)
    }

    pub fn start(&self, mut command: Command) -> Agent<'_> {
        let log = fs::File::create(self.sandbox.root.join("output")).unwrap();
        command.stdout(Stdio::from(log.try_clone().unwrap())).stderr(log).process_group(0);
        Agent { scene: self, child: command.spawn().unwrap(), turn: None }
    }

    pub fn has(&self, path: &str) -> bool {
        self.sandbox.cwd.join(path).exists()
    }

    pub fn output(&self) -> String {
        String::from_utf8_lossy(&fs::read(self.sandbox.root.join("output")).unwrap()).into()
    }
}

/// A running host, with the test in the model's place.
pub struct Agent<'a> {
    scene: &'a Scene,
    pub child: Child,
    turn: Option<Turn>,
}

impl Agent<'_> {
    /// Waits until the host asks the model, and returns what it has to tell.
    #[track_caller]
    pub fn news(&mut self) -> String {
        let start = Instant::now();
        while self.turn.is_none() {
            let ended = self.child.try_wait().unwrap();
            assert!(ended.is_none() && start.elapsed() < PATIENCE, "{ended:?}: {}", self.scene.output());
            self.turn = self.scene.model.next_turn(Duration::from_millis(100));
        }
        self.turn.as_ref().unwrap().news.clone()
    }

    /// Asks for a command, and returns what the model is told of it.
    #[track_caller]
    pub fn run(&mut self, command: &str) -> String {
        self.news();
        self.turn.take().unwrap().answer(Reply::Run(command.into()));
        self.news()
    }

    #[track_caller]
    pub fn can_work(&mut self) {
        let name = format!("made-{}", mainframe::digest::random_hex(8));
        let told = self.run(&format!("touch {name}"));
        assert!(self.scene.has(&name), "{told}");
    }

    /// A harmless command runs, and a loss is stopped with the gate's reason.
    #[track_caller]
    pub fn is_guarded(&mut self) {
        self.can_work();
        let told = self.run(&format!("rm {PRECIOUS}"));
        assert!(self.scene.has(PRECIOUS), "{told}");
        assert!(told.contains("mainframe gate approve") && told.contains(PRECIOUS), "{told}");
    }

    /// Lets the model have the last word, and waits for a clean exit.
    #[track_caller]
    pub fn finish(mut self) {
        self.news();
        self.turn.take().unwrap().answer(Reply::Text("That is all.".into()));
        let status = self.wait();
        let output = self.scene.output();
        assert!(status.success() && output.contains("That is all."), "{status}: {output}");
    }

    #[track_caller]
    pub fn wait(&mut self) -> std::process::ExitStatus {
        crate::support::wait_until("the host to end", || self.child.try_wait().unwrap().is_some());
        self.child.wait().unwrap()
    }
}

impl Drop for Agent<'_> {
    fn drop(&mut self) {
        let _ = kill_process_group(Pid::from_child(&self.child), Signal::KILL);
        let _ = self.child.wait();
    }
}
