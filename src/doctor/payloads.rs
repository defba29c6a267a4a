//! Every generation in the store, byte for byte.

use std::path::Path;

use super::{Patient, Report};
use crate::host::install::repair_command;
use crate::host::{Host, Pins, Source};
use crate::launch::gate_payload::{self, GatePin};
use crate::release::Installation;
use crate::store::{self, GenerationName, Problem, State, Store};
use crate::text::shell_word;
use crate::{Error, Result, retention};

pub fn check(patient: &Patient, report: &mut Report) -> Result<()> {
    let Some(store) = &patient.store else { return Ok(()) };
    for name in store.generation_names()? {
        match store.inspect(&name) {
            Ok(State::Ready(_)) => report.ok(format!("{name} matches its receipt")),
            Ok(State::Absent) => {}
            Ok(State::Corrupt(problems)) => report.error(&corrupt(patient, store, name, problems)),
            Err(error) => report.error(&error),
        }
    }
    Ok(())
}

pub fn corrupt(patient: &Patient, store: &Store, name: GenerationName, problems: Vec<Problem>) -> Error {
    let remedy = repair(patient, store, &name).unwrap_or_else(|| discard(patient, store, &name));
    store::Error::Corrupt { name, problems, remedy }.into()
}

/// For a generation that is in force somewhere.
fn repair(patient: &Patient, store: &Store, name: &GenerationName) -> Option<String> {
    let installed = Installation::read(store).ok().flatten();
    if let Some(installed) = installed.filter(|installed| installed.current.generation_name() == *name) {
        return Some(installed.repair_command());
    }
    if GatePin::current(&patient.context.folders).is_ok_and(|pin| pin.generation_name() == *name) {
        return Some(gate_payload::REPAIR.into());
    }
    let (context, host) = (&patient.context, name.payload().parse::<Host>().ok()?);
    let is_pinned_in = |folder: Option<&Path>| {
        let pin = Pins::load(&context.folders, folder)
            .and_then(|pins| pins.decide(host))
            .map(|decided| decided.pin);
        pin.and_then(|pin| pin.target(host, context.platform)).is_ok_and(|target| target.name == *name)
    };
    let command = format!("{} --yes", repair_command(host, &Source::Download));
    if is_pinned_in(context.cwd.as_deref()) {
        return Some(command);
    }
    let locks = crate::host::roots::project_locks(store).unwrap_or_default();
    let mut folders = locks.iter().filter_map(|lock| lock.parent()).chain([Path::new("/")]);
    let folder = folders.find(|folder| is_pinned_in(Some(folder)))?;
    Some(format!("(cd {} && {command})", shell_word(&folder.to_string_lossy())))
}

/// One that is kept only as a way back is no use once it is damaged.
fn discard(patient: &Patient, store: &Store, name: &GenerationName) -> String {
    let needs = retention::needs(&patient.context.folders, store);
    if needs.is_ok_and(|needs| needs.payloads.contains(name.payload()) && !needs.kept.contains_key(name)) {
        return "mainframe host prune --yes".into();
    }
    let payload = store.payload_path(name);
    let folder = payload.parent().unwrap_or(&payload).to_string_lossy();
    format!("chmod -R u+rwX {0} && rm -rf {0}", shell_word(&folder))
}
