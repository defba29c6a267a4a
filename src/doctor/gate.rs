//! The gate that a launch would run, and the system's tools that check its seal.

use super::{Patient, Report};
use crate::Result;
use crate::host::status::ManagedState;
use crate::launch::Tools;
use crate::launch::gate_payload::GatePin;

pub fn check(patient: &Patient, report: &mut Report) -> Result<()> {
    let (tools, folders) = (Tools::find()?, &patient.context.folders);
    report.ok(format!("{} and {} check the gate's seal", tools.shell, tools.hash));
    let gate = GatePin::current(folders)?.status(folders)?;
    match (gate.managed.state, gate.managed.bundle_id) {
        (_, Some(id)) => report.ok(format!("the gate {} is ready, with the bundle ID {id}", gate.version)),
        (ManagedState::Absent, _) => report.ok("the first launch will install the gate".into()),
        // The `payloads` check has said what is wrong with it.
        _ => {}
    }
    Ok(())
}
