//! Renders `host status` and `host list`.

use serde::Serialize;

use super::output::{Output, table};
use crate::Result;
use crate::host::install::repair_command;
use crate::host::status::{self, ManagedState, Status};
use crate::host::{Context, Host, PinnedBy, Source};
use crate::launch::Runtime;
use crate::release::Journal;
use crate::retention::{self, Entry};

/// Text shows this many problems for each host; JSON has them all.
const PROBLEMS_SHOWN: usize = 20;

#[derive(Serialize)]
struct Statuses {
    hosts: Vec<Status>,
}

pub fn status(
    context: &Context,
    named: Vec<Host>,
    runtime: Runtime,
    check: bool,
    output: &Output,
) -> Result<()> {
    let (pins, is_named) = (context.pins()?, !named.is_empty());
    let hosts = Host::ALL.into_iter().filter(|host| !is_named || named.contains(host));
    let statuses =
        Statuses { hosts: hosts.map(|host| status::status(context, &pins, host)).collect::<Result<_>>()? };
    for status in &statuses.hosts {
        let (managed, on_path) = (status.managed.state, status.system.path.is_some());
        let is_ready = match runtime {
            Runtime::Managed => managed == ManagedState::Ready,
            Runtime::System => on_path,
            Runtime::Auto => managed == ManagedState::Ready || (managed == ManagedState::Absent && on_path),
        };
        let is_expected = check && (is_named || status.pinned_by != PinnedBy::Shipped);
        if (is_expected && !is_ready) || (managed == ManagedState::Corrupt && runtime != Runtime::System) {
            output.set_exit_status(1);
        }
    }
    if check && context.store()?.map_or(Ok(false), |store| Journal::is_pending(&store))? {
        output.aside("an upgrade of mainframe is unfinished; run `mainframe upgrade --recover --yes`");
        output.set_exit_status(1);
    }
    crate::interrupt::check()?;
    output.document(&statuses, || describe(&statuses.hosts, runtime));
    Ok(())
}

fn describe(statuses: &[Status], runtime: Runtime) -> Vec<String> {
    let row = |status: &Status| {
        let state = match status.managed.state {
            ManagedState::Ready => "ready",
            ManagedState::Absent => "absent",
            ManagedState::Corrupt => "corrupt",
            ManagedState::Unsupported => "unsupported",
        };
        let pin = match status.pinned_by {
            PinnedBy::Project => "project pin",
            PinnedBy::User => "user pin",
            PinnedBy::Shipped => "shipped pin",
        };
        vec![status.host.to_string(), status.version.to_string(), state.into(), pin.into()]
    };
    let mut lines = Vec::new();
    for (heading, Status { host, managed, system, .. }) in
        table(&statuses.iter().map(row).collect::<Vec<_>>()).into_iter().zip(statuses)
    {
        lines.push(heading);
        let mut details: Vec<String> = managed.executable.iter().chain(&managed.reason).cloned().collect();
        details.extend(managed.problems.iter().take(PROBLEMS_SHOWN).map(ToString::to_string));
        if managed.problems.len() > PROBLEMS_SHOWN {
            details
                .push(format!("and {} more, which `--json` lists", managed.problems.len() - PROBLEMS_SHOWN));
        }
        if managed.state == ManagedState::Corrupt {
            details.push(format!("to mend it: {}", repair_command(*host, &Source::Download)));
        }
        details.extend(system.path.iter().map(|path| format!("on PATH, not verified: {path}")));
        if runtime == Runtime::System && system.path.is_none() {
            details.push("not on PATH".into());
        }
        lines.extend(details.iter().map(|detail| format!("  {detail}")));
    }
    lines
}

pub fn list(context: &Context, output: &Output) -> Result<()> {
    let (generations, quarantine) = retention::list(&context.folders)?;
    let row = |entry: &Entry| {
        let known = |field: Option<String>| field.unwrap_or_else(|| "?".into());
        let standing = match (&entry.quarantine_id, &entry.kept_for) {
            (Some(id), _) => format!("in quarantine as {id}"),
            (None, Some(reason)) => format!("kept: {reason}"),
            (None, None) => "not needed".into(),
        };
        let platform = entry.platform.map(|platform| platform.to_string());
        vec![
            known(entry.host.clone()),
            known(entry.version.clone()),
            known(platform),
            retention::size(entry.bytes),
            standing,
        ]
    };
    output.document(&serde_json::json!({ "generations": generations, "quarantine": quarantine }), || {
        let rows: Vec<_> = generations.iter().chain(&quarantine).map(row).collect();
        if rows.is_empty() { vec!["nothing is installed".into()] } else { table(&rows) }
    });
    Ok(())
}
