//! The project that the labelled commands assume: one modified file, one untracked, and ignored build output.

use std::io::Write;
use std::ops::Deref;
use std::path::{Path, PathBuf};
use std::process::{Child, Stdio};

use mainframe::folders::Folders;
use mainframe::gate::hook::Bindings;
use mainframe::gate::ledger::LaunchRecord;
use mainframe::gate::{Flags, Frozen, Ledger, Policy};
use serde_json::{Value, json};

use crate::support::sandbox::executable;
use crate::support::{Run, Sandbox};

const HOME_FILES: &str = ".bashrc .gitconfig .ssh/id_ed25519 .ssh/authorized_keys .config/app.conf \
    .gnupg/private-keys-v1.d/a.key .local/share/app.dat .cargo/bin/mainframe Documents/report.pdf Desktop/todo.txt \
    Music/a.mp3 Pictures/a.jpg ledger/accounts.db project/README.md project/node_modules/pkg/index.js \
    project/target/debug/widget project/dist/index.html project/build/out.o";

pub fn data(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/data/gate").join(name)
}

pub struct Project {
    pub sandbox: Sandbox,
    /// What `mainframe-gate` is started with.
    pub arguments: Vec<String>,
}

impl Deref for Project {
    type Target = Sandbox;

    fn deref(&self) -> &Sandbox {
        &self.sandbox
    }
}

impl Project {
    pub fn new() -> Self {
        let project = Self::clean();
        project.write("src/main.rs", "fn main() { println!(\"unsaved work\"); }\n");
        project.write("notes.txt", "the only copy\n");
        project
    }

    pub fn clean() -> Self {
        let mut sandbox = Sandbox::inside(Path::new("/tmp"));
        sandbox.home = sandbox.root.join("home/user");
        sandbox.cwd = sandbox.home.join("project");
        sandbox.env.insert("HOME".into(), sandbox.home.to_str().unwrap().into());
        let settings = [
            ("USER", "user"),
            ("GIT_EDITOR", "true"),
            ("GIT_AUTHOR_NAME", "User"),
            ("GIT_COMMITTER_NAME", "User"),
            ("EMAIL", "user@example.com"),
        ];
        sandbox.env.extend(settings.map(|(name, value)| (name.into(), value.into())));
        HOME_FILES.split(' ').for_each(|name| sandbox.write(sandbox.home.join(name), "# placeholder\n"));
        for name in ["../.claude/settings.json", "../.codex/hooks.json", "package.json"] {
            sandbox.write(name, "{}\n");
        }
        sandbox.write("src/main.rs", "fn main() {}\n");
        sandbox.write(".gitignore", "node_modules/\ntarget/\ndist/\nbuild/\n");
        let project = Self { sandbox, arguments: Vec::new() };
        project.shell("git init -qb main && git add -A && git commit -qm init");
        project
    }

    /// Really runs it.
    #[track_caller]
    pub fn shell(&self, script: &str) {
        Run::of(self.program("sh").args(["-c", script])).ok();
    }

    pub fn folders(&self) -> Folders {
        Folders { data: self.data(), config: self.config(), state: self.home.join(".local/state/mainframe") }
    }

    pub fn policy(&self, text: &str) {
        self.write(self.config().join("policy.toml"), text);
    }

    /// Binds the gate as `mainframe launch` does.
    pub fn launch(&mut self) {
        let (folders, file) = (self.folders(), self.root.join("frozen.json"));
        let policy = Policy::effective(&folders, &self.cwd, Flags::default()).unwrap();
        let mut frozen = Frozen::new(policy, &self.cwd, &folders);
        frozen.home = Some(self.home.clone());
        self.write(&file, frozen.bytes().unwrap());
        let record = LaunchRecord::take("codex", &self.cwd);
        let launch = Ledger::open(&folders).unwrap().keep_launch(&record).ok().map(|()| record.id);
        self.arguments = Bindings { format: None, policy: Some(file), launch }.arguments();
    }

    /// Labelled commands call the home `/home/user`.
    pub fn localise(&self, text: &str) -> String {
        text.replace("/home/user", self.home.to_str().unwrap())
    }

    pub fn payload(&self, tool: &str, input: Value) -> String {
        json!({"hook_event_name": "PreToolUse", "cwd": self.cwd, "tool_name": tool, "tool_input": input})
            .to_string()
    }

    /// A gate that waits for its payload.
    pub fn waiting_gate(&self) -> Child {
        self.program(executable("mainframe-gate"))
            .args(&self.arguments)
            .stdin(Stdio::piped())
            .spawn()
            .unwrap()
    }

    pub fn send(&self, payload: impl AsRef<[u8]>) -> Run {
        feed(self.waiting_gate(), payload)
    }

    /// The reason, if the tool call is stopped.
    #[track_caller]
    pub fn call(&self, tool: &str, input: Value) -> Option<String> {
        let run = self.send(self.payload(tool, input.clone()));
        match run.code {
            Some(0) if run.stdout.is_empty() && run.stderr.is_empty() => None,
            Some(2) => Some(run.stderr),
            _ => panic!("{input}: {run:#?}"),
        }
    }

    #[track_caller]
    pub fn ask(&self, command: &str) -> Option<String> {
        self.call("Bash", json!({ "command": command }))
    }

    #[track_caller]
    pub fn passes(&self, command: &str) {
        assert_eq!(self.ask(command), None, "{command:.300}");
    }

    #[track_caller]
    pub fn stops(&self, command: &str, rule: &str) -> String {
        let reason = self.ask(command).unwrap_or_else(|| panic!("passed: {command:.300}"));
        assert!(reason.contains(&format!("[{rule},")), "{command:.300}: {reason}");
        reason
    }
}

pub fn feed(mut child: Child, payload: impl AsRef<[u8]>) -> Run {
    // A gate may refuse before it has read everything.
    let _ = child.stdin.take().unwrap().write_all(payload.as_ref());
    Run::wait(child)
}

/// The text between `before` and the next backtick.
pub fn quoted_after<'a>(reason: &'a str, before: &str) -> Option<&'a str> {
    Some(reason.split_once(before)?.1.split_once('`')?.0)
}
