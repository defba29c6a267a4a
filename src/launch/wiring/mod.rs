//! Registers the hook command with each host, for one launch, and changes none of the user's files.

mod claude;
mod codex;
mod gemini;
mod opencode;

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::Path;
use std::process::Command;

use serde_json::json;

use super::arguments;
use super::manifest::Manifest;
use crate::Result;
use crate::gate::hook::{Format, settings};
use crate::host::Host;

/// A folder among the launch's files, in which a host that is being asked keeps its own.
pub const SCRATCH: &str = "scratch";

pub struct Wiring {
    /// For Node, ahead of a JavaScript host's script.
    pub node_arguments: Vec<OsString>,
    /// Ours, and then the user's.
    pub arguments: Vec<OsString>,
    pub variables: BTreeMap<String, OsString>,
    /// Below the launch's folder.
    pub files: Vec<(&'static str, Vec<u8>)>,
    pub confirmation: Option<Confirmation>,
}

/// A host that cannot load a registration runs without it, in silence. So where that can happen, it is asked.
pub struct Confirmation {
    /// What the answer depends on, besides the program.
    pub subject: String,
    /// Takes the command that starts the host, without arguments.
    pub ask: Box<dyn FnOnce(Command) -> Result<()>>,
}

pub struct Launching<'a> {
    pub id: &'a str,
    /// Where [`Wiring::files`] will be.
    pub folder: &'a Path,
    pub hook: &'a [String],
    pub is_tested_version: bool,
}

pub fn format(host: Host) -> Format {
    match host {
        Host::ClaudeCode => Format::Claude,
        Host::Codex => Format::Codex,
        Host::Copilot => Format::Copilot,
        Host::Gemini => Format::Gemini,
        Host::Opencode => Format::Opencode,
    }
}

impl Wiring {
    pub fn new(
        host: Host,
        manifest: &Manifest,
        user: &[OsString],
        launching: &Launching<'_>,
    ) -> Result<Self> {
        let mut wiring = Self {
            node_arguments: Vec::new(),
            arguments: user.into(),
            variables: BTreeMap::new(),
            files: Vec::new(),
            confirmation: None,
        };
        if arguments::is_unwired(manifest, user) {
            return Ok(wiring);
        }
        match host {
            Host::ClaudeCode => claude::wire(&mut wiring, launching)?,
            Host::Codex => codex::wire(&mut wiring, manifest, launching),
            Host::Copilot => wire_copilot(&mut wiring, launching),
            Host::Gemini => gemini::wire(&mut wiring, launching),
            Host::Opencode => opencode::wire(&mut wiring, launching)?,
        }
        let is_new = |flag: &&String| !arguments::options(user).iter().any(|word| word == flag.as_str());
        wiring.prepend(manifest.flags.iter().filter(is_new).chain(&manifest.arguments));
        Ok(wiring)
    }

    fn prepend(&mut self, words: impl IntoIterator<Item = impl Into<OsString>>) {
        self.arguments.splice(..0, words.into_iter().map(Into::into));
    }

    fn file(&mut self, path: &'static str, content: impl ToString) {
        self.files.push((path, content.to_string().into()));
    }

    /// Asks the host with `home_variables` pointing at an empty folder, so that it leaves the user's alone.
    fn confirm(
        &mut self,
        launching: &Launching<'_>,
        home_variables: &'static [&'static str],
        subject: String,
        ask: impl FnOnce(Command) -> Result<()> + 'static,
    ) {
        let scratch = launching.folder.join(SCRATCH);
        self.file("scratch/.keep", "");
        let ask = Box::new(move |mut command: Command| {
            command.envs(home_variables.iter().map(|name| (name, &scratch))).current_dir(&scratch);
            ask(command)
        });
        self.confirmation = Some(Confirmation { subject, ask });
    }
}

fn wire_copilot(wiring: &mut Wiring, launching: &Launching<'_>) {
    wiring
        .file("plugin/plugin.json", json!({"name": "mainframe", "version": "1.0.0", "hooks": "hooks.json"}));
    wiring.file("plugin/hooks.json", settings::file(Format::Copilot, launching.hook));
    wiring.prepend(["--plugin-dir".into(), launching.folder.join("plugin")]);
}
