//! Finds the program to start: a held, authenticated generation, or the copy on PATH.

use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use semver::Version;

use super::state::State;
use super::{Error, probe};
use crate::activity::Activity;
use crate::digest::Framed;
use crate::host::install::repair_command;
use crate::host::status::on_path;
use crate::host::{Context, Decided, Host, Source};
use crate::store::{self, Generation};
use crate::{Code, Result, disk, folders};

#[derive(Clone, Copy, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Runtime {
    /// The managed copy if there is one, else the one on PATH
    Auto,
    /// The copy that mainframe installed
    #[default]
    Managed,
    /// The copy on PATH, which is not verified
    System,
}

#[allow(clippy::large_enum_variant, reason = "one exists at a time")]
pub enum Program {
    Managed { generation: Generation, decided: Decided },
    System { path: PathBuf },
}

/// A file outside the store, as it was when it was checked.
#[derive(PartialEq, Eq)]
pub struct Executable {
    /// With every link followed.
    pub path: PathBuf,
    identity: String,
}

impl Executable {
    pub fn at(path: &Path) -> Result<Self> {
        let failed = |cause| disk::Error::io("inspect", path, cause);
        let path = path.canonicalize().map_err(failed)?;
        let found = path.metadata().map_err(failed)?;
        let identity = format!("{:?}", (found.ino(), found.size(), found.ctime(), found.ctime_nsec()));
        Ok(Self { path, identity })
    }

    /// The start of a question whose answer holds for as long as the file stays the same.
    pub fn question(&self, topic: &str) -> Framed {
        let mut question = Framed::new(topic);
        question.field(self.path.as_os_str().as_bytes()).field(&self.identity);
        question
    }

    pub fn version(&self, state: &State, command: impl FnOnce() -> Command) -> Result<Version> {
        let ask = || Ok(probe::version(command())?.to_string());
        let text = state.remembered(&mut self.question("version"), ask)?;
        Ok(text.parse().map_err(|_| Error::NoAnswer { program: self.path.clone(), problem: text })?)
    }
}

/// An agent started at home or above does not make every installed program its project's.
pub fn is_inside(path: &Path, project: &Path) -> bool {
    let home = folders::home().and_then(|home| home.canonicalize().ok());
    let folder = path.parent().and_then(|folder| folder.canonicalize().ok());
    project.parent().is_some()
        && !home.is_some_and(|home| home.starts_with(project))
        && folder.is_some_and(|folder| folder.starts_with(project))
}

impl Program {
    pub fn find(
        context: &Context,
        host: Host,
        runtime: Runtime,
        project: &Path,
        activity: &Activity,
    ) -> Result<Self> {
        match runtime {
            Runtime::Managed => managed(context, host, activity),
            Runtime::System => system(host, project),
            Runtime::Auto => managed(context, host, activity).or_else(|error| match error.code() {
                Code::HostMissing | Code::PlatformUnsupported => system(host, project).or(Err(error)),
                _ => Err(error),
            }),
        }
    }

    pub fn path(&self) -> PathBuf {
        match self {
            Self::Managed { generation, .. } => generation.executable(),
            Self::System { path } => path.clone(),
        }
    }

    pub fn generation(&self) -> Option<&Generation> {
        match self {
            Self::Managed { generation, .. } => Some(generation),
            Self::System { .. } => None,
        }
    }
}

fn managed(context: &Context, host: Host, activity: &Activity) -> Result<Program> {
    let (decided, target) = context.current(host, activity)?;
    match context.hold(&target.name)? {
        store::State::Ready(generation) => Ok(Program::Managed { generation, decided }),
        store::State::Absent => Err(Error::NotInstalled { host, version: decided.pin.version }.into()),
        store::State::Corrupt(problems) => {
            let remedy = repair_command(host, &Source::Download);
            Err(store::Error::Corrupt { name: target.name, problems, remedy }.into())
        }
    }
}

fn system(host: Host, project: &Path) -> Result<Program> {
    let manifest = host.manifest()?;
    let is_outside = |path: &PathBuf| {
        !is_inside(path, project) && path.canonicalize().is_ok_and(|target| !is_inside(&target, project))
    };
    let found = on_path(&manifest.command).into_iter().find(is_outside);
    let mut path = found.ok_or(Error::NotOnPath { host, command: manifest.command })?;
    if manifest.node.is_some() {
        path = Executable::at(&path)?.path;
        if !path.extension().is_some_and(|extension| extension == "js" || extension == "mjs") {
            return Err(Error::Wrapper { host, path }.into());
        }
    }
    Ok(Program::System { path })
}
