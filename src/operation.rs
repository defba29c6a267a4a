//! The shape of every changing command: look, then either finish at once or offer a plan.

use serde::Serialize;

use crate::activity::Activity;
use crate::{Code, Fault, Result};

/// How consent stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    Yes,
    DryRun,
    /// No flag, and a terminal to ask on.
    Ask,
    /// No flag and nobody to ask: only no-ops and refusals can happen.
    Unattended,
}

#[derive(Debug, thiserror::Error)]
pub enum Refusal {
    #[error("this needs consent: {plan}")]
    ConsentRequired { plan: String },
    #[error("declined; nothing was changed")]
    Declined,
}

impl Fault for Refusal {
    fn code(&self) -> Code {
        match self {
            Self::ConsentRequired { .. } => Code::ConsentRequired,
            Self::Declined => Code::Declined,
        }
    }

    fn suggestion(&self) -> String {
        "Add `--yes` to go ahead, or `--dry-run` to rehearse it.".into()
    }
}

type Apply<'a> = Box<dyn FnOnce(&Activity) -> Result<Outcome<'a>> + Send + 'a>;

pub enum Step<'a> {
    /// Nothing needs changing, so no consent is needed.
    Done(Outcome<'a>),
    /// `apply` runs after consent, or to rehearse in a dry run.
    Plan { summary: String, apply: Apply<'a> },
}

impl<'a> Step<'a> {
    pub fn plan(summary: String, apply: impl FnOnce(&Activity) -> Result<Outcome<'a>> + Send + 'a) -> Self {
        Self::Plan { summary, apply: Box::new(apply) }
    }
}

pub struct Outcome<'a> {
    /// The JSON `result`, such as `already-installed`.
    pub result: &'static str,
    /// The same for people. It may have several lines.
    pub lines: Vec<String>,
    /// Further JSON fields.
    pub details: serde_json::Map<String, serde_json::Value>,
    /// Runs once the outcome has been printed.
    pub after_report: Option<Box<dyn FnOnce() + Send + 'a>>,
}

impl Outcome<'_> {
    pub fn new(result: &'static str, line: String) -> Self {
        Self { result, lines: vec![line], details: serde_json::Map::new(), after_report: None }
    }

    #[must_use]
    pub fn with(mut self, field: &str, value: impl Serialize) -> Self {
        self.details.insert(field.into(), serde_json::to_value(value).unwrap_or_default());
        self
    }
}
