//! What a release must be able to say of itself: its files are intact, and it reads what is stored.

use super::{Patient, Report, settings};
use crate::host::Pins;
use crate::release::{self, Installation, Journal, health, pack};
use crate::store::State;
use crate::{Code, Result, VERSION, retention};

pub fn files(patient: &Patient, report: &mut Report) -> Result<()> {
    let running = patient.store.as_ref().and_then(|store| Some((store, release::running_release(store)?)));
    let Some((store, name)) = running else {
        report.ok(format!("mainframe {VERSION} is not run from a release, so no receipt covers it"));
        return Ok(());
    };
    if let State::Corrupt(problems) = store.inspect(&name)? {
        return Err(super::payloads::corrupt(patient, store, name, problems));
    }
    health::check_gate(&pack::gate_beside()?)?;
    report.ok(format!("mainframe {VERSION} and its gate match their receipt"));
    Ok(())
}

/// Only a newer format counts. A mistake in one of these files is there whichever release runs.
pub fn formats(patient: &Patient, report: &mut Report) -> Result<()> {
    let (context, folders) = (&patient.context, &patient.context.folders);
    let mut readings = vec![
        context.config().map(drop),
        Pins::load(folders, None).map(drop),
        settings::load_policy(folders, folders.config.as_path()).map(drop),
    ];
    if let Some(store) = &patient.store {
        readings.extend([Installation::read(store).map(drop), Journal::read(store).map(drop)]);
        match retention::needs(folders, store) {
            Ok(needs) => readings.extend(needs.kept.keys().map(|name| store.refuse_newer(name))),
            Err(error) => readings.push(Err(error)),
        }
    }
    let newer: Vec<_> = readings
        .into_iter()
        .filter_map(Result::err)
        .filter(|error| error.code() == Code::FormatNewer)
        .collect();
    newer.iter().for_each(|error| report.error(error));
    if newer.is_empty() {
        report.ok("nothing is stored in a newer format".into());
    }
    Ok(())
}
