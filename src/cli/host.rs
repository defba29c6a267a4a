//! Runs `mainframe host`.

use std::collections::BTreeSet;

use super::driver::{drive, drive_one};
use super::host_args::{HostCommand, Pinning};
use super::inventory;
use super::output::Output;
use crate::activity::Activity;
use crate::config::Flags;
use crate::host::{
    self, Context, Host, LOCK_FILE, Request, Source, fetch, install, outdated, quarantine, rollback, update,
};
use crate::operation::{Mode, Step};
use crate::{Result, interrupt, retention};

pub fn run(command: HostCommand, output: &Output) -> Result<()> {
    interrupt::catch();
    let offline = |mode| Context::new(mode, Flags::default());
    let deletes = matches!(
        &command,
        HostCommand::Prune { consent, .. }
        | HostCommand::Remove { consent, .. }
        | HostCommand::Update { pinning: Pinning { consent, .. }, .. }
            if matches!(consent.mode(output.json), Mode::Yes | Mode::Ask)
    );
    match command {
        HostCommand::Install { hosts, package_dir, repair, consent, network, .. } => {
            let context = Context::new(consent.mode(output.json), network.into())?;
            let source = package_dir.map_or(Source::Download, Source::Folder);
            let no_lock = host::Error::NoHosts { why: format!("this project has no {LOCK_FILE}") };
            let hosts = or_default(hosts, || context.pins()?.project.ok_or(no_lock)?.hosts())?;
            each(output, &context, hosts, |host, activity| {
                install::install(&context, host, &source, repair, activity)
            });
        }
        HostCommand::Status { hosts, runtime, check } => {
            inventory::status(&offline(Mode::Unattended)?, hosts, runtime, check, output)?;
        }
        HostCommand::List => inventory::list(&offline(Mode::Unattended)?, output)?,
        HostCommand::Remove { host, consent } => {
            let context = offline(consent.mode(output.json))?;
            each(output, &context, vec![host], |host, activity| quarantine::remove(&context, host, activity));
        }
        HostCommand::Restore { host, quarantine_id: id, consent } => {
            let context = offline(consent.mode(output.json))?;
            each(output, &context, vec![host], |host, activity| {
                quarantine::restore(&context, host, &id, activity)
            });
        }
        HostCommand::Prune { quarantine, consent } => {
            let context = offline(consent.mode(output.json))?;
            drive_one(output, context.mode, |_| retention::prune(&context.folders, quarantine, context.mode));
        }
        HostCommand::Fetch { hosts, to, platform, network } => {
            let mut context = Context::new(Mode::Yes, network.into())?;
            context.platform = platform.unwrap_or(context.platform);
            let hosts = or_default(hosts, || context.pins()?.nearest().hosts())?;
            each(output, &context, hosts, |host, activity| {
                fetch::fetch(&context, host, &to, activity).map(Step::Done)
            });
        }
        HostCommand::Pin { requests, pinning } => {
            let context = Context::new(pinning.consent.mode(output.json), pinning.network.clone().into())?;
            let (scope, options) = (context.scope(pinning.project)?, pinning.options());
            drive(output, context.mode, labelled(requests)?, |request, activity| {
                update::pin(&context, request, &scope, options, activity)
            });
        }
        HostCommand::Update { mut requests, package_dir, pinning } => {
            let context = Context::new(pinning.consent.mode(output.json), pinning.network.clone().into())?;
            let (scope, options) = (context.scope(pinning.project)?, pinning.options());
            let source = package_dir.map_or(Source::Download, Source::Folder);
            if requests.is_empty() {
                requests.extend(update::default_hosts(&scope, &source)?.into_iter().map(Request::from));
            }
            drive(output, context.mode, labelled(requests)?, |request, activity| {
                update::update(&context, request, &scope, &source, options, activity)
            });
        }
        HostCommand::Rollback { host, project, consent } => {
            let context = offline(consent.mode(output.json))?;
            let scope = context.scope(project)?;
            each(output, &context, vec![host], |host, activity| {
                rollback::rollback(&context, host, &scope, activity)
            });
        }
        HostCommand::Outdated { hosts, age, network } => {
            let context = Context::new(Mode::Unattended, network.into())?;
            let locked = or_default(hosts, || {
                let pins = context.pins()?;
                Ok(pins.nearest().pins.keys().chain(pins.user.pins.keys()).copied().collect())
            })?;
            each(output, &context, or_default(locked, || Ok(Host::ALL.into()))?, |host, activity| {
                outdated::outdated(&context, host, age.min_age, activity).map(Step::Done)
            });
        }
    }
    if deletes {
        crate::launch::sweep(&crate::folders::Folders::from_env()?);
    }
    Ok(())
}

fn or_default(named: Vec<Host>, default: impl FnOnce() -> Result<Vec<Host>>) -> Result<Vec<Host>> {
    if named.is_empty() { default() } else { Ok(named) }
}

/// Once for each host, however often it was named.
fn each<'a>(
    output: &Output,
    context: &Context,
    mut hosts: Vec<Host>,
    look: impl Fn(Host, &Activity) -> Result<Step<'a>> + Sync,
) {
    let mut seen = BTreeSet::new();
    hosts.retain(|&host| seen.insert(host));
    let subjects = hosts.into_iter().map(|host| (Some(host.name()), host)).collect();
    drive(output, context.mode, subjects, |&host, activity| look(host, activity));
}

fn labelled(requests: Vec<Request>) -> Result<Vec<(Option<&'static str>, Request)>> {
    let mut unique: Vec<(_, Request)> = Vec::new();
    for request in requests {
        match unique.iter().find(|(_, earlier)| earlier.host == request.host) {
            None => unique.push((Some(request.host.name()), request)),
            Some((_, earlier)) if *earlier == request => {}
            Some(_) => return Err(host::Error::NamedTwice { host: request.host }.into()),
        }
    }
    Ok(unique)
}
