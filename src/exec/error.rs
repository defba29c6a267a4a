use std::io::{self, ErrorKind};
use std::path::PathBuf;

use super::admit::{ARGUMENT_BYTES, MOST_ARGUMENTS};
use crate::{Code, Fault};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{reason}")]
    Blocked { reason: String },
    #[error(
        "{count} arguments of {bytes} bytes are past the limit of {MOST_ARGUMENTS} and {ARGUMENT_BYTES} bytes"
    )]
    Arguments { count: usize, bytes: usize },
    #[error("cannot work in {path}: {cause}")]
    Folder { path: PathBuf, cause: io::Error },
    #[error("{cwd} is in no workspace of the project {project}")]
    Outside { cwd: PathBuf, project: PathBuf },
    #[error("only root can change the user and drop its groups")]
    NotRoot,
    #[error("cannot start {program}: {cause}")]
    NotStarted { program: String, cause: io::Error },
    #[error("cannot watch over the program: {0}")]
    Watch(io::Error),
    #[error("there is no job `{id}`")]
    NoJob { id: String },
    #[error("job {id} has been asked to end, and still runs")]
    StillRunning { id: String },
    #[error("{folder} cannot be made writable, because that would also open {guarded} to change")]
    Exposes { folder: PathBuf, guarded: PathBuf },
    #[error("{link} is a link that a confined command could have made, so it is not followed")]
    Planted { link: PathBuf },
    #[error("the kernel cannot enforce what was asked for: {0}")]
    Weak(String),
    #[error("the kernel refused the confinement: {0}")]
    Kernel(#[source] Box<dyn std::error::Error + Send + Sync>),
}

impl Error {
    /// As a shell has it.
    pub fn exit_status(&self) -> u8 {
        match self {
            Self::NotStarted { cause, .. } if cause.kind() == ErrorKind::NotFound => 127,
            Self::NotStarted { .. } => 126,
            _ => 1,
        }
    }
}

impl Fault for Error {
    fn code(&self) -> Code {
        match self {
            Self::Blocked { .. } => Code::CommandBlocked,
            Self::Arguments { .. } => Code::ArgumentLimit,
            Self::Folder { .. } | Self::Outside { .. } => Code::OutsideWorkspace,
            Self::NotRoot | Self::NotStarted { .. } => Code::ProgramNotStarted,
            Self::Watch(_) => Code::Resources,
            Self::NoJob { .. } => Code::JobNotFound,
            Self::StillRunning { .. } => Code::JobNotStopped,
            Self::Exposes { .. } | Self::Planted { .. } => Code::WorkspaceUnsafe,
            Self::Weak(_) | Self::Kernel(_) => Code::ConfinementUnavailable,
        }
    }

    fn suggestion(&self) -> String {
        match self {
            Self::Blocked { .. } => "Take the safe route, or ask the user to approve this call.",
            Self::Arguments { .. } => "Pass the list in a file, or split it with `xargs`.",
            Self::Folder { .. } => "Name a folder that exists.",
            Self::Outside { .. } => {
                "Run this from that folder's project, or add it to `workspaces` in policy.toml."
            }
            Self::NotRoot => "Run this as root, or leave out `--user`.",
            Self::NotStarted { .. } => {
                "Check its name and mode. No shell reads the command; for one, use `-- sh -c 'COMMAND'`."
            }
            Self::Watch(_) => "Raise the limits on processes and open files (`ulimit -a`), then try again.",
            Self::NoJob { .. } | Self::StillRunning { .. } => "`mainframe jobs list` shows each job's state.",
            Self::Exposes { .. } => {
                "Run this in a project's own folder, or name narrower `workspaces` in policy.toml."
            }
            Self::Planted { .. } => {
                "Remove the link. If it is yours, list its target and `.` under `workspaces` in policy.toml."
            }
            Self::Weak(_) => {
                "Use Linux 6.2 or later with Landlock on, or do without `--strict` or `--sandbox`."
            }
            Self::Kernel(_) => "Run it outside other sandboxes: at most 16 can be nested.",
        }
        .into()
    }
}
