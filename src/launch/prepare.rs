//! Makes every check, writes the launch's files, and hands over to the host.

use std::convert::Infallible;
use std::ffi::OsString;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use semver::Version;
use serde::Serialize;
use sha2::{Digest, Sha256};

use super::environment::Changes;
use super::gate_payload::{GatePin, HeldGate};
use super::manifest::Manifest;
use super::program::{Executable, Program};
use super::seal::{Hook, Seal, Tools};
use super::state::State;
use super::wiring::{self, Confirmation, Launching, SCRATCH, Wiring};
use super::{Error, Runtime, arguments, node, sandbox, switches};
use crate::activity::Activity;
use crate::gate::ledger::LaunchRecord;
use crate::gate::{Flags, Frozen, Ledger, Policy, project_of};
use crate::host::{Context, Host, install};
use crate::{Result, disk, parallel};

const POLICY: &str = "policy.json";

pub struct Options {
    pub host: Host,
    pub runtime: Runtime,
    pub flags: Flags,
    pub sandbox: bool,
    /// Start there instead of in the current folder.
    pub folder: Option<PathBuf>,
    pub arguments: Vec<OsString>,
}

/// What a launch will do, for a dry run.
#[derive(Serialize)]
pub struct Summary {
    pub runtime: &'static str,
    pub project: String,
    pub sandbox: bool,
    pub argv: Vec<String>,
    pub variables_set: Vec<String>,
    pub variables_removed: Vec<String>,
    pub seal: Seal,
    pub hook: Vec<String>,
}

pub struct Launch {
    pub summary: Summary,
    command: Command,
    program: Program,
    node: Option<Executable>,
    gate: HeldGate,
    lease: Option<disk::File>,
}

/// Everything that starts the host except its arguments.
struct Starter<'a> {
    node: Option<&'a Executable>,
    path: PathBuf,
    changes: Changes,
}

impl Starter<'_> {
    fn command(&self, node_arguments: &[OsString]) -> Command {
        let mut command = Command::new(self.node.map_or(&self.path, |node| &node.path));
        if self.node.is_some() {
            command.args(node_arguments).arg(&self.path);
        }
        self.changes.apply(&mut command);
        command
    }
}

impl Launch {
    pub fn prepare(mut context: Context, options: &Options, activity: &Activity) -> Result<Self> {
        let (host, manifest) = (options.host, Manifest::of(options.host)?);
        let cwd = enter(options.folder.as_deref())?;
        let working = arguments::working_folder(&manifest, &options.arguments, &cwd);
        let project = project_of(&working);
        let starts_agent = !arguments::is_unwired(&manifest, &options.arguments);
        if starts_agent {
            check_request(options, &manifest, &working, &project, activity)?;
        }
        let policy = Policy::effective(&context.folders, &project, options.flags)?;
        context.cwd = Some(working);

        // Git looks for unsaved work while the payload is read.
        let (record, program, pin) = std::thread::scope(|threads| -> Result<_> {
            let record = parallel::spawn(threads, || LaunchRecord::take(host.name(), &project))?;
            let program = Program::find(&context, host, options.runtime, &project, activity)?;
            Ok((parallel::join(record), program, GatePin::current(&context.folders)?))
        })?;

        let state = State::open(&context.folders, context.is_dry_run())?;
        let mut changes = Changes::new(&manifest, &policy);
        let choose = |major| node::choose(major, &project, &changes, &state);
        let node = host.manifest()?.node.map(choose).transpose()?;
        let mut cache = None;
        if let Some((variable, generation)) = manifest.cache_variable.clone().zip(program.generation()) {
            let folder = cache.insert(state.cache(&generation.receipt().payload.generation_name())?);
            changes.set.insert(variable, folder.clone().into());
        }
        if options.folder.is_some() {
            changes.set.insert("PWD".into(), cwd.into());
        }
        let mut starter = Starter { node: node.as_ref(), path: program.path(), changes };
        let version = check_version(host, &manifest, &program, &starter, &state, activity)?;

        let plan = || sandbox::plan(&manifest, &context.folders, &project, &policy, context.is_dry_run());
        let sandbox = options.sandbox.then(plan).transpose()?;
        let gate = pin.hold(&context.folders, context.is_dry_run(), activity)?;
        let frozen = Frozen::new(policy, &project, &context.folders).bytes()?;
        let seal = Seal { gate: pin.sha256(), policy: hex::encode(Sha256::digest(&frozen)) };
        let (id, folder) = (record.id.as_str(), state.launch_path(&record.id));
        let hook = Hook {
            format: wiring::format(host),
            seal: &seal,
            gate: &gate.path,
            policy: &folder.join(POLICY),
            launch: id,
            cleared: &starter.changes.cleared_by_hook(),
        };
        let hook = hook.argv(&Tools::find()?)?;
        let launching =
            Launching { id, folder: &folder, hook: &hook, is_tested_version: version == manifest.tested };
        let Wiring { node_arguments, arguments, variables, mut files, confirmation } =
            Wiring::new(host, &manifest, &options.arguments, &launching)?;
        files.push((POLICY, frozen));

        let lease = state.write_launch(id, &files)?;
        if !context.is_dry_run() {
            let commit = || -> Result<()> {
                if let Some(confirmation) = confirmation {
                    confirm(confirmation, &starter, &node_arguments, &state)?;
                    state.discard(id, Some(SCRATCH))?;
                }
                if let Some(cache) = cache.filter(|_| options.sandbox) {
                    sandbox::unpack(&cache, starter.command(&[]))?;
                }
                if let Program::Managed { decided, .. } = &program {
                    install::register_use(&context, host, decided, activity)?;
                }
                // Any other would look like an agent whose hook is not wired.
                if starts_agent { Ledger::open(&context.folders)?.keep_launch(&record) } else { Ok(()) }
            };
            commit().inspect_err(|_| _ = state.discard(id, None))?;
            super::sweep(&context.folders);
        }

        starter.changes.set.extend(variables);
        if let Some(plan) = sandbox {
            let variables = plan.variables().into_iter().map(|(name, value)| (name.into(), value));
            starter.changes.set.extend(variables);
            plan.enforce()?;
        }
        let mut command = starter.command(&node_arguments);
        command.args(arguments);
        let words = std::iter::once(command.get_program()).chain(command.get_args());
        let summary = Summary {
            runtime: if program.generation().is_some() { "managed" } else { "system" },
            project: project.display().to_string(),
            sandbox: options.sandbox,
            argv: words.map(|word| word.to_string_lossy().into()).collect(),
            variables_set: starter.changes.set.keys().cloned().collect(),
            variables_removed: starter.changes.removed_names(),
            seal,
            hook,
        };
        if !summary.variables_removed.is_empty() {
            activity.note(format!("removed from the environment: {}", summary.variables_removed.join(", ")));
        }
        Ok(Self { summary, command, program, node, gate, lease })
    }

    /// Returns only if the host could not be started.
    pub fn start(mut self) -> Result<Infallible> {
        for generation in self.program.generation().into_iter().chain(&self.gate.generation) {
            generation.hold_across_exec()?;
        }
        self.lease.as_ref().map(disk::File::keep_across_exec).transpose()?;
        if let Some(node) = self.node.filter(|node| Executable::at(&node.path).ok().as_ref() != Some(node)) {
            return Err(
                Error::UntrustedNode { path: node.path, reason: "it changed after it was checked" }.into()
            );
        }
        let cause = self.command.exec();
        Err(Error::Start { program: self.command.get_program().into(), cause }.into())
    }
}

/// Refuses what would drop the hook, before any byte of the host is read.
fn check_request(
    options: &Options,
    manifest: &Manifest,
    working: &Path,
    project: &Path,
    activity: &Activity,
) -> Result<()> {
    arguments::check(options.host, manifest, &options.arguments)?;
    switches::check(manifest, &options.arguments, working, project)?;
    if options.sandbox {
        sandbox::check(options.host, manifest, &options.arguments)?;
    }
    if let Some(argument) = arguments::elsewhere(manifest, &options.arguments) {
        activity
            .note(format!("with `{argument}`, another process runs the tools; this gate does not see them"));
    }
    Ok(())
}

/// The current folder, after changing to `folder`.
fn enter(folder: Option<&Path>) -> Result<PathBuf> {
    if let Some(folder) = folder {
        std::env::set_current_dir(folder).map_err(|cause| disk::Error::io("open", folder, cause))?;
    }
    Ok(std::env::current_dir().map_err(|_| crate::host::Error::NoProject)?)
}

fn check_version(
    host: Host,
    manifest: &Manifest,
    program: &Program,
    starter: &Starter<'_>,
    state: &State,
    activity: &Activity,
) -> Result<Version> {
    let version = match program {
        Program::Managed { generation, decided } => {
            activity.facts().bundle_id = Some(generation.receipt().bundle_id.clone());
            decided.pin.version.clone()
        }
        Program::System { path } => {
            activity.note(format!("{} is not managed by mainframe, so it is unverified", path.display()));
            Executable::at(path)?.version(state, || starter.command(&[]))?
        }
    };
    activity.facts().version = Some(version.to_string());
    if version < manifest.minimum {
        return Err(Error::TooOld { host, version, minimum: manifest.minimum.clone() }.into());
    }
    if version > manifest.tested {
        activity.note(format!(
            "{host} {version} is newer than {}, the last one tested with the gate; \
             `mainframe gate status` shows whether calls reach it",
            manifest.tested
        ));
    }
    Ok(version)
}

/// Once for each program file.
fn confirm(
    confirmation: Confirmation,
    starter: &Starter<'_>,
    node_arguments: &[OsString],
    state: &State,
) -> Result<()> {
    let mut question = Executable::at(&starter.path)?.question("confirmation");
    let ask = || (confirmation.ask)(starter.command(node_arguments)).map(|()| "accepted".into());
    state.remembered(question.field(confirmation.subject), ask).map(drop)
}
