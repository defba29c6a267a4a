use std::path::PathBuf;

use crate::{Code, Fault};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{folder} cannot be made writable, because that would also open {guarded} to change")]
    Exposes { folder: PathBuf, guarded: PathBuf },
    #[error("the kernel cannot enforce what was asked for: {0}")]
    Weak(String),
    #[error("the kernel refused the confinement: {0}")]
    Kernel(#[source] Box<dyn std::error::Error + Send + Sync>),
}

impl Fault for Error {
    fn code(&self) -> Code {
        match self {
            Self::Exposes { .. } => Code::WorkspaceUnsafe,
            Self::Weak(_) | Self::Kernel(_) => Code::ConfinementUnavailable,
        }
    }

    fn suggestion(&self) -> String {
        match self {
            Self::Exposes { .. } => {
                "Run this in a project's own folder, or name narrower `workspaces` in policy.toml."
            }
            Self::Weak(_) => {
                "Use Linux 6.2 or later with Landlock on, or do without `--strict` or `--sandbox`."
            }
            Self::Kernel(_) => "Run it outside other sandboxes: at most 16 can be nested.",
        }
        .into()
    }
}
