use std::path::PathBuf;

use super::{GenerationName, Problem, QuarantineId};
use crate::{Code, Fault};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{name} is corrupt: {}", summarise(problems))]
    Corrupt { name: GenerationName, problems: Vec<Problem>, remedy: String },
    #[error("{name} is in use by a running process")]
    InUse { name: GenerationName },
    #[error("{name} is already installed, so nothing can be restored in its place")]
    TargetPresent { name: GenerationName },
    #[error("there is no quarantine slot {id}")]
    SlotNotFound { id: QuarantineId },
    #[error("{id} is damaged and can never be restored: {}", summarise(problems))]
    SlotDamaged { id: QuarantineId, problems: Vec<Problem> },
    #[error("{id} holds {held}, but the current pin is {wanted}")]
    StalePin { id: QuarantineId, held: GenerationName, wanted: GenerationName },
    #[error("{path} was replaced by another process while it was being published")]
    Displaced { path: PathBuf },
    #[error("the archive's digest is not the one that {name} is pinned to")]
    WrongArchive { name: GenerationName },
    #[error("the payload has no `{entry_point}`")]
    NoEntryPoint { entry_point: String },
}

fn summarise(problems: &[Problem]) -> String {
    const SHOWN: usize = 5;
    let shown: Vec<String> = problems.iter().take(SHOWN).map(Problem::to_string).collect();
    match problems.len().saturating_sub(SHOWN) {
        0 => shown.join("; "),
        more => format!("{}; and {more} more", shown.join("; ")),
    }
}

impl Fault for Error {
    fn code(&self) -> Code {
        match self {
            Self::Corrupt { .. } => Code::Corrupt,
            Self::InUse { .. } => Code::InUse,
            Self::TargetPresent { .. } => Code::TargetPresent,
            Self::SlotNotFound { .. } => Code::QuarantineNotFound,
            Self::SlotDamaged { .. } => Code::QuarantineDamaged,
            Self::StalePin { .. } => Code::StalePin,
            Self::Displaced { .. } => Code::UnsafePath,
            Self::WrongArchive { .. } => Code::PackageIntegrity,
            Self::NoEntryPoint { .. } => Code::PackageArchive,
        }
    }

    fn suggestion(&self) -> String {
        match self {
            Self::Corrupt { remedy, .. } => format!("Run `{remedy}`."),
            Self::InUse { .. } => "Quit the program that runs from it, then run the command again.".into(),
            Self::TargetPresent { .. } => "Keep it, or remove it first with `mainframe host remove`.".into(),
            Self::SlotNotFound { .. } => "Run `mainframe host list` to see the slots.".into(),
            Self::SlotDamaged { .. } => "Install a good copy with `mainframe host install`.".into(),
            Self::StalePin { .. } => "Return to that pin first, or run `mainframe host install`.".into(),
            Self::Displaced { .. } | Self::WrongArchive { .. } => "Run the command again.".into(),
            Self::NoEntryPoint { .. } => "Choose another version; this one is laid out differently.".into(),
        }
    }
}
