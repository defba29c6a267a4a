//! The install receipt, the journal, the pointer and the link.

use super::{Patient, Report};
use crate::Result;
use crate::release::{self, Installation, Journal, Link, Standing, recover};
use crate::text::shell_word;

pub fn check(patient: &Patient, report: &mut Report) -> Result<()> {
    let none = "no release is installed for this user, so `upgrade` has nothing to work on";
    let Some(store) = &patient.store else {
        report.ok(none.into());
        return Ok(());
    };
    let installed = Installation::read(store)?;
    Journal::read_checked(&patient.context.folders.data, store, installed.as_ref())?;
    if recover::is_needed(store)? {
        // The command on PATH may be the very one that cannot start.
        let executable = installed.as_ref().map(|installed| installed.current.executable(store));
        let executable = executable.map_or("mainframe".into(), |path| path.display().to_string());
        let message = if Journal::is_pending(store)? {
            "an install, upgrade or rollback is unfinished"
        } else {
            "the command does not lead to the release that the install receipt names"
        };
        report.problem(message.into(), format!("Run `{} upgrade --recover --yes`.", shell_word(&executable)));
    }
    let Some(installed) = installed else {
        report.ok(none.into());
        return Ok(());
    };
    let (link, repair) = (Link::recorded(store, &installed.bin_dir)?, installed.repair_command());
    let (version, path) = (&installed.current.version, link.path());
    match link.standing()? {
        Standing::Foreign => report.error(&release::Error::ForeignFile { path }.into()),
        Standing::Absent => {
            report.problem(format!("{} is missing", path.display()), format!("Run `{repair}`."))
        }
        Standing::Ours => {
            let trust = if installed.public_key.is_some() {
                "signatures are required"
            } else {
                "no public key is set"
            };
            report.ok(format!(
                "{} is mainframe {version}, from {}; {trust}",
                path.display(),
                installed.origin
            ));
        }
    }
    if !store.contains(&installed.current.generation_name())? {
        report.problem(format!("mainframe {version} is missing from the store"), format!("Run `{repair}`."));
    }
    if !link.is_on_path() {
        let folder = link.folder().to_string_lossy();
        let remedy = format!("Add `export PATH={}:\"$PATH\"` to your shell's profile.", shell_word(&folder));
        report.warning(format!("{folder} is not on PATH"), remedy);
    }
    Ok(())
}
