//! Everything that is decided before a command runs: limits, the folder, the bounds and the verdict.

use std::ffi::OsString;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::Command;

use super::confine::{self, Bounds, Network, Occupant, Plan};
use super::{Error, User, approver};
use crate::Result;
use crate::folders::Folders;
use crate::gate::{self, Action, Caller, Decision, Flags, Gate, Profile};

pub const MOST_ARGUMENTS: usize = 4096;
pub const ARGUMENT_BYTES: usize = 1 << 20;
const CALLER: Caller<'static> = Caller { host: "exec", launch: None };

pub struct Request {
    pub program: OsString,
    pub arguments: Vec<OsString>,
    pub cwd: Option<PathBuf>,
    pub profile: Option<Profile>,
    pub network: Network,
    pub user: Option<User>,
    pub strict: bool,
}

/// A command that may run. Only [`admit`] makes one.
pub struct Admitted {
    /// For people to read.
    pub(super) argv: Vec<String>,
    pub(super) cwd: PathBuf,
    pub(super) command: Command,
    pub(super) plan: Plan,
    pub(super) user: Option<User>,
}

pub fn admit(request: Request, folders: &Folders) -> Result<Admitted> {
    let words = || std::iter::once(&request.program).chain(&request.arguments);
    let (count, bytes) = (request.arguments.len(), words().map(|word| word.len()).sum());
    if count > MOST_ARGUMENTS || bytes > ARGUMENT_BYTES {
        return Err(Error::Arguments { count, bytes }.into());
    }
    if request.user.is_some() && !rustix::process::geteuid().is_root() {
        return Err(Error::NotRoot.into());
    }
    // The project is the caller's. If `--cwd` chose it, any folder would be its own workspace.
    let here = std::env::current_dir().map_err(|cause| Error::Folder { path: ".".into(), cause })?;
    let mut gate = Gate::open(folders.clone(), &here, Flags { profile: request.profile, threshold: None })?;
    if let Some((outer, _)) = confine::outer() {
        gate.policy.profile = gate.policy.profile.min(outer);
    }
    let cwd = request.cwd.as_ref().map_or(Ok(here), |named| in_workspace(named, &gate))?;
    let plan = Plan::new(&Bounds {
        folders,
        project: &gate.project,
        policy: &gate.policy,
        extra: &[],
        occupant: Occupant::Command,
        network: request.network,
        strict: request.strict,
    })?;

    let mut set = plan.variables();
    set.extend(request.cwd.as_ref().map(|_| ("PWD", cwd.clone().into())));
    // The gate expands variables as the command will. It needs HOME to tell the user's files apart.
    let (environment, seen) = (&gate.policy.environment, &mut gate.surroundings.variables);
    seen.retain(|name, _| name == "HOME" || environment.passes(name));
    seen.extend(set.iter().map(|(name, value)| (name.to_string(), gate::text_of(value.as_ref()))));
    let argv = words().map(|word| gate::text_of(word.as_ref())).collect();
    judge(&gate, &gate::Request { tool: "exec".into(), cwd: cwd.clone(), action: Action::Argv(argv) })?;

    let mut command = Command::new(locate(&request.program, &gate));
    command.arg0(&request.program).args(&request.arguments).current_dir(&cwd);
    for (name, _) in std::env::vars_os() {
        if !gate.policy.environment.passes(&name.to_string_lossy()) {
            command.env_remove(name);
        }
    }
    command.envs(set);
    let argv = words().map(|word| word.to_string_lossy().into()).collect();
    Ok(Admitted { argv, cwd, command, plan, user: request.user })
}

fn in_workspace(named: &std::path::Path, gate: &Gate) -> Result<PathBuf, Error> {
    let failed = |cause| Error::Folder { path: named.into(), cause };
    let cwd = named.canonicalize().map_err(failed)?;
    if !cwd.is_dir() {
        return Err(failed(std::io::ErrorKind::NotADirectory.into()));
    }
    let is_inside = confine::workspaces(&gate.policy, &gate.project).iter().any(|root| cwd.starts_with(root));
    if is_inside { Ok(cwd) } else { Err(Error::Outside { cwd, project: gate.project.clone() }) }
}

fn judge(gate: &Gate, call: &gate::Request) -> Result<()> {
    let Decision::Deny { reason, verdict } = gate.decide(call, CALLER) else { return Ok(()) };
    match approver::ask(gate, call, &verdict) {
        Ok(true) => gate.overrule(call, CALLER, &verdict),
        Ok(false) => Err(Error::Blocked { reason }.into()),
        Err(trouble) => Err(Error::Blocked { reason: format!("{reason}\n{trouble}") }.into()),
    }
}

/// A program is looked for on the caller's PATH, even when the policy keeps PATH from it.
fn locate(program: &OsString, gate: &Gate) -> OsString {
    let name = program.to_str().filter(|name| !name.contains('/') && !gate.policy.environment.passes("PATH"));
    let found = name.and_then(|name| crate::host::status::on_path(name).into_iter().next());
    found.map_or_else(|| program.clone(), Into::into)
}
