//! The files that people edit, read by the code that uses them.

use std::path::Path;

use super::{Patient, Report};
use crate::Result;
use crate::folders::Folders;
use crate::gate::{self, Policy};
use crate::net::Client;

pub fn config(patient: &Patient, report: &mut Report) -> Result<()> {
    let config = patient.context.config()?;
    if config.network.ca_file.is_some() {
        // This reads the certificates, and connects to nothing.
        Client::new(config.origin()?, &config.network)?;
    }
    report.ok("the settings are valid".into());
    Ok(())
}

pub fn pins(patient: &Patient, report: &mut Report) -> Result<()> {
    patient.context.pins()?;
    report.ok("the locks that apply here are valid".into());
    Ok(())
}

pub fn policy(patient: &Patient, report: &mut Report) -> Result<()> {
    let context = &patient.context;
    let policy = load_policy(&context.folders, context.cwd.as_deref().unwrap_or(&context.folders.config))?;
    report.ok(format!("the policy that applies here is valid, with the profile `{}`", policy.profile.name()));
    Ok(())
}

pub fn load_policy(folders: &Folders, folder: &Path) -> Result<Policy> {
    Policy::effective(folders, &gate::project_of(folder), gate::Flags::default())
}
