//! `host outdated`: what `update` would take, without changing anything.

use std::time::Duration;

use super::packument::{self, Packument};
use super::resolve::newer_release;
use super::{Context, Host};
use crate::Result;
use crate::activity::Activity;
use crate::operation::Outcome;

pub fn outdated(
    context: &Context,
    host: Host,
    min_age: Option<Duration>,
    activity: &Activity,
) -> Result<Outcome<'static>> {
    let decided = context.pins()?.decide(host)?;
    let (current, package) = (&decided.pin.version, host.manifest()?.versions_from);
    activity.facts().version = Some(current.to_string());
    let bytes = packument::download(context, &package, activity)?;
    let choice = newer_release(
        context,
        host,
        &Packument::parse(&package, &bytes)?,
        &decided.scope,
        Some(current),
        min_age,
    )?;
    activity.facts().notes.extend(choice.held_back);
    let outcome = match &choice.version {
        Some(newer) => {
            let command = format!("mainframe host update {host}{}", decided.scope.flag());
            Outcome::new("outdated", format!("{host} {current} -> {newer}: run `{command}`"))
        }
        None => Outcome::new("up-to-date", format!("{host} {current} is up to date")),
    };
    Ok(outcome.with("available", choice.version).with("pinned_by", decided.by))
}
