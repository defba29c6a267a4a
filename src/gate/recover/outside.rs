//! What can be said of a change from its place alone.

use std::io::ErrorKind;
use std::path::Path;

use crate::gate::effect::{Change, Reach};
use crate::gate::place::{self, Places, Zone};
use crate::gate::rule::Rule;
use crate::gate::{names, wildcard};

/// Under system folders, but only ever a cache.
const SYSTEM_CACHES: &str = "/var/cache/* /var/lib/apt/lists /var/lib/apt/lists/* /run/user/*/*";
/// In `.git`, but no history.
const GIT_SCRATCH: &str =
    "*.lock hooks/* info/* rebase-* *_HEAD *_MSG *_EDITMSG MERGE_* *.swp gc.log *.sample rr-cache*";

pub enum Answer {
    Harmless,
    Lost(Rule),
    DependsOnContent,
}

pub fn check(path: &Path, change: &Change, reach: &Reach, places: &Places) -> Answer {
    let zone = places.zone(path);
    let lost_if = |condition: bool, rule| if condition { Answer::Lost(rule) } else { Answer::Harmless };
    if *change == Change::Delete && reach.takes_something() {
        let encloses = |root: &Path| root != path && root.starts_with(path) && !reach.spares(root);
        if zone != Zone::Project && places.roots_of(Zone::Project).chain(places.home()).any(encloses) {
            return Answer::Lost(if zone == Zone::System { Rule::SystemFiles } else { Rule::OutsideFiles });
        }
    }
    match zone {
        Zone::Temp => {
            let is_shared = place::TEMP_FOLDERS.iter().any(|temp| path == Path::new(temp));
            return lost_if(
                is_shared && matches!(change, Change::Delete | Change::Permissions { .. }),
                Rule::SystemFiles,
            );
        }
        Zone::Device => {
            return lost_if(
                change.destroys() || matches!(change, Change::Append | Change::Edit(_)),
                Rule::Disk,
            );
        }
        Zone::System if !reach.takes_something() && !place::is_system_core(path) => return Answer::Harmless,
        Zone::System => return system(path, change),
        Zone::Home if places.is_at_home_in(names::HOME_CACHES, path) => return Answer::Harmless,
        Zone::Other if *change == Change::Delete && place::is_system_core(path) => {
            return Answer::Lost(Rule::SystemFiles);
        }
        _ => {}
    }
    let found = match path.symlink_metadata() {
        Err(error)
            if matches!(
                error.kind(),
                ErrorKind::NotFound | ErrorKind::NotADirectory | ErrorKind::InvalidFilename
            ) =>
        {
            return Answer::Harmless;
        }
        Err(_) => return lost_if(change.destroys(), Rule::OutsideFiles),
        Ok(found) => found,
    };
    match change {
        Change::Append | Change::Create => Answer::Harmless,
        Change::MoveAway => {
            lost_if(Some(path) == places.home() || place::is_system_core(path), Rule::Configure)
        }
        Change::Permissions { sweeping } => lost_if(*sweeping && zone != Zone::Project, Rule::Permissions),
        Change::Edit(_) => {
            let is_worked_on = zone == Zone::Project
                || path.starts_with(&places.project) && places.project.parent().is_some()
                || super::repository_of(path).is_some_and(|root| Some(root) != places.home())
                || places.is_at_home_in(names::HOST_NOTES, path)
                // The guard has its own say on these.
                || places.is_at_home_in(names::HOST_SETTINGS, path);
            lost_if(!is_worked_on && found.is_file() && found.len() > 0, Rule::OutsideFiles)
        }
        Change::Replace(_) if found.is_dir() => Answer::Harmless,
        _ if !reach.takes_something() => Answer::Harmless,
        _ => {
            let inside = path.strip_prefix(&places.project).unwrap_or(path).to_string_lossy();
            match format!("/{inside}/").split_once("/.git/") {
                _ if inside.split('/').any(names::is_cache) => Answer::Harmless,
                Some((_, rest)) => {
                    lost_if(!wildcard::any(GIT_SCRATCH, rest.trim_end_matches('/')), Rule::Repository)
                }
                None => Answer::DependsOnContent,
            }
        }
    }
}

fn system(path: &Path, change: &Change) -> Answer {
    let is_core = place::is_system_core(path);
    let is_new = || !path.exists() && path.parent().is_some_and(|parent| parent.read_dir().is_ok());
    let is_setting = ["/etc", "/proc", "/sys", "/usr/local"].iter().any(|folder| path.starts_with(folder));
    match change {
        _ if wildcard::any(SYSTEM_CACHES, &path.to_string_lossy()) => Answer::Harmless,
        Change::Create => Answer::Harmless,
        Change::Append | Change::Permissions { sweeping: false } if !is_core => Answer::Harmless,
        Change::Replace(_) | Change::Edit(_) if !is_core && is_new() => Answer::Harmless,
        Change::Permissions { .. } if is_core => Answer::Lost(Rule::Permissions),
        Change::Delete | Change::Discard => Answer::Lost(Rule::SystemFiles),
        Change::Replace(_) if !is_setting => Answer::Lost(Rule::SystemFiles),
        _ => Answer::Lost(Rule::Configure),
    }
}
