//! What a person can be refused when approving or undoing.

use std::path::PathBuf;

use crate::{Code, Fault};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("no denial of the last day has the ID {id}")]
    NoDenial { id: String },
    #[error("no saved copies have the ID {id}")]
    NoCopies { id: String },
    #[error("{first} exists with other content, and was left as it is ({count} of the saved files in all)")]
    Occupied { id: String, count: usize, first: PathBuf },
    #[error("only a person at a terminal can approve a call")]
    NoTerminal,
}

impl Fault for Error {
    fn code(&self) -> Code {
        match self {
            Self::NoDenial { .. } => Code::DenialNotFound,
            Self::NoCopies { .. } => Code::CopiesNotFound,
            Self::Occupied { .. } => Code::UndoOccupied,
            Self::NoTerminal => Code::ConsentRequired,
        }
    }

    fn suggestion(&self) -> String {
        match self {
            Self::NoDenial { .. } => "`mainframe gate pending` lists the denials.".into(),
            Self::NoCopies { .. } => "`mainframe gate undo` lists the saved copies.".into(),
            Self::Occupied { id, .. } => {
                format!("Bring the copies back beside them: `mainframe gate undo {id} --to DIR`.")
            }
            Self::NoTerminal => "Run this command yourself, in a terminal.".into(),
        }
    }
}
