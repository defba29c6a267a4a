//! A shell script in a host's place. It answers launch's questions, and otherwise runs `$STAND_IN`.

use std::io::{BufRead, BufReader};
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};

use mainframe::activity::Activity;
use mainframe::archive::TreeWriter;
use mainframe::host::{Host, LockFile};
use mainframe::platform::Platform;
use mainframe::store::{OnDamage, Store};

use crate::support::sandbox::set_mode;
use crate::support::{Release, Run, Sandbox, real};

/// Those that need no Node.
pub const NATIVE: [&str; 4] = ["claude-code", "codex", "copilot", "opencode"];

pub fn script(version: &str) -> String {
    format!(
        r#"#!/bin/sh
case "$*" in
--version) echo asked >> "$HOME/questions"; echo "Stand-in v{version}." ;;
*" auto-mode config") echo asked >> "$HOME/questions"; [ -n "$REJECT" ] || cat "$2" ;;
"debug config") echo mainframe-plugin-loaded ;;
*" app-server")
    echo asked >> "$HOME/questions"
    key='/<session-flags>/config.toml:pre_tool_use:0:0'
    printf '{{"id":2,"result":{{"data":[{{"hooks":[{{"key":"%s","enabled":true,"trustStatus":"%s"}}]}}]}}}}\n' \
        "$key" "${{REJECT:-trusted}}"
    cat ;;
*) eval "$STAND_IN" ;;
esac
"#
    )
}

pub fn tested_version(host: &str) -> &'static str {
    real::HOSTS.into_iter().find(|(name, _)| *name == host).unwrap().1
}

/// A home with a stand-in installed, and a project without git as the current folder.
pub fn with(host: &str) -> Sandbox {
    let mut sandbox = Sandbox::new();
    sandbox.home = sandbox.root.join(r#"it's "my" \ $homé"#);
    sandbox.env.insert("HOME".into(), sandbox.home.to_str().unwrap().into());
    sandbox.cwd = sandbox.root.join("project");
    sandbox.write("notes.txt", "only here\n");
    install(&sandbox, sandbox.user_lock(), host, tested_version(host));
    sandbox
}

/// Goes straight to the store, because `host install` takes no script for a native program.
pub fn install(sandbox: &Sandbox, lock: PathBuf, host: &str, version: &str) {
    sandbox.write(&lock, Release::new(host, version).lock());
    let host: Host = host.parse().unwrap();
    let payload =
        LockFile::read(&lock).unwrap().pins[&host].target(host, Platform::current()).unwrap().payload;
    let store = Store::create(&sandbox.data()).unwrap();
    let staged = store.staging().unwrap().build(&payload, |folder| {
        let mut tree = TreeWriter::new(folder);
        let mut file = tree.begin(payload.entry_point.clone(), true)?;
        file.write(script(version).as_bytes())?;
        tree.end(file)?;
        tree.finish()
    });
    store.lock(&Activity::unobserved()).unwrap().publish(staged.unwrap(), OnDamage::Replace).unwrap();
}

/// Writes an executable, and puts its folder first on PATH.
pub fn put_on_path(sandbox: &mut Sandbox, path: PathBuf, content: impl AsRef<[u8]>) {
    sandbox.write(&path, content);
    set_mode(&path, 0o755);
    let folders = format!("{}:{}", path.parent().unwrap().display(), sandbox.env["PATH"]);
    sandbox.env.insert("PATH".into(), folders);
}

/// `line` follows `mainframe launch`, and the stand-in runs `script`.
pub fn launch(sandbox: &Sandbox, line: &str, script: &str) -> Command {
    let mut command = sandbox.command(&format!("launch {line}"));
    command.env("STAND_IN", script);
    command
}

/// The arguments that the stand-in gets.
#[track_caller]
pub fn arguments(command: &mut Command) -> Vec<String> {
    let run = Run::of(command.env("STAND_IN", r#"printf '%s\0' "$@""#)).ok();
    run.stdout.split_terminator('\0').map(String::from).collect()
}

/// A stand-in that has started, and ends with its stdin.
pub fn running(sandbox: &Sandbox, line: &str) -> Child {
    let mut child = launch(sandbox, line, "echo started; read line").stdin(Stdio::piped()).spawn().unwrap();
    let mut said = String::new();
    BufReader::new(child.stdout.as_mut().unwrap()).read_line(&mut said).unwrap();
    assert_eq!(said, "started\n", "{:#?}", Run::wait(child));
    child
}

pub fn state(sandbox: &Sandbox, folder: &str) -> Vec<PathBuf> {
    let entries = sandbox.home.join(".local/state/mainframe").join(folder).read_dir();
    entries.into_iter().flatten().map(|entry| entry.unwrap().path()).collect()
}

pub fn questions_asked(sandbox: &Sandbox) -> usize {
    std::fs::read_to_string(sandbox.home.join("questions")).unwrap_or_default().lines().count()
}
