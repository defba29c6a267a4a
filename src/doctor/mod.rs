//! `doctor`: a list of checks. None of them takes a lock, writes, uses the network or runs a host.

mod gate;
mod installation;
mod own;
mod path;
mod payloads;
mod settings;
mod storage;

use serde::Serialize;

use crate::config::Flags;
use crate::host::Context;
use crate::operation::Mode;
use crate::store::Store;
use crate::{Error, Result};

/// An error that a check returns is reported as a problem, with the error's own suggestion.
type Check = fn(&Patient, &mut Report) -> Result<()>;

/// `doctor --self`, which is part of an upgrade's health check. No host may ever fail one of these.
const OWN_CHECKS: &[(&str, Check)] = &[("executable", own::files), ("formats", own::formats)];

const OTHER_CHECKS: &[(&str, Check)] = &[
    ("installation", installation::check),
    ("store", storage::check),
    ("payloads", payloads::check),
    ("gate", gate::check),
    ("path", path::check),
    ("config", settings::config),
    ("pins", settings::pins),
    ("policy", settings::policy),
];

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Level {
    Ok,
    Warning,
    Problem,
}

#[derive(Serialize)]
pub struct Finding {
    pub check: &'static str,
    pub level: Level,
    pub message: String,
    pub remedy: Option<String>,
}

pub struct Patient {
    pub context: Context,
    /// `None` if there is none, or if it is refused, which the `store` check reports.
    pub store: Option<Store>,
}

pub struct Report {
    check: &'static str,
    findings: Vec<Finding>,
}

impl Report {
    pub fn ok(&mut self, message: String) {
        self.add(Level::Ok, message, None);
    }

    pub fn warning(&mut self, message: String, remedy: String) {
        self.add(Level::Warning, message, Some(remedy));
    }

    pub fn problem(&mut self, message: String, remedy: String) {
        self.add(Level::Problem, message, Some(remedy));
    }

    pub fn error(&mut self, error: &Error) {
        self.problem(error.to_string(), error.suggestion());
    }

    /// Two checks that meet the same fault report it once.
    fn add(&mut self, level: Level, message: String, remedy: Option<String>) {
        if self.findings.iter().all(|earlier| earlier.message != message) {
            self.findings.push(Finding { check: self.check, level, message, remedy });
        }
    }
}

pub fn examine(only_self: bool) -> Result<Vec<Finding>> {
    let context = Context::new(Mode::Unattended, Flags::default())?;
    let patient = Patient { store: context.store().ok().flatten(), context };
    let mut report = Report { check: "", findings: Vec::new() };
    for (name, check) in OWN_CHECKS.iter().chain(if only_self { &[] } else { OTHER_CHECKS }) {
        report.check = name;
        if let Err(error) = check(&patient, &mut report) {
            report.error(&error);
        }
    }
    Ok(report.findings)
}
