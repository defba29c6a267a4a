//! Other copies of each host, and of mainframe, that a shell may run instead.

use std::collections::BTreeSet;

use super::{Patient, Report};
use crate::Result;
use crate::host::Host;
use crate::host::status::on_path;
use crate::text::shell_word;

pub fn check(patient: &Patient, report: &mut Report) -> Result<()> {
    let mut commands = vec![("mainframe".to_owned(), None)];
    for host in Host::ALL {
        commands.push((host.manifest()?.command, Some(host)));
    }
    // PATH often has one folder twice, or under two names.
    let mut seen: BTreeSet<_> =
        std::env::current_exe().and_then(|own| own.canonicalize()).into_iter().collect();
    let installed =
        patient.store.as_ref().and_then(|store| crate::release::pointer_path(store).canonicalize().ok());
    seen.extend(installed);
    let mut is_alone = true;
    for (command, host) in commands {
        for path in on_path(&command) {
            let resolved = path.canonicalize().unwrap_or_else(|_| path.clone());
            let is_managed =
                patient.store.as_ref().is_some_and(|store| resolved.starts_with(store.root().path()));
            if is_managed || !seen.insert(resolved) {
                continue;
            }
            let (path, instead) =
                (path.to_string_lossy(), host.map(|host| format!("Use `mainframe launch {host}`. ")));
            let remedy = format!(
                "{}To drop that copy, uninstall it or run `rm {}`.",
                instead.unwrap_or_default(),
                shell_word(&path)
            );
            report.warning(format!("{path} is another copy of {command}, which is not managed"), remedy);
            is_alone = false;
        }
    }
    if is_alone {
        report.ok("PATH has no other copy of a host or of mainframe".into());
    }
    Ok(())
}
