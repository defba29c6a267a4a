//! Who owns mainframe's folders, and what their file system allows.

use rustix::fs::StatVfsMountFlags;

use super::{Patient, Report};
use crate::disk::{Dir, Kind, Optional};
use crate::text::shell_word;
use crate::{Result, retention};

/// Less than the largest host needs while it is installed.
const LITTLE_SPACE: u64 = 1 << 30;

pub fn check(patient: &Patient, report: &mut Report) -> Result<()> {
    let folders = &patient.context.folders;
    if let Err(error) = Dir::open_root(&folders.state).optional() {
        report.error(&error.into());
    }
    let Some(store) = patient.context.store()? else {
        report.ok(format!("{} does not exist yet", folders.data.display()));
        return file_system(
            &Dir::open(folders.data.ancestors().find(|path| path.is_dir()).unwrap_or(&folders.data))?,
            report,
        );
    };
    let root = store.root();
    let mut is_private = true;
    for name in root.list()?.iter().filter_map(|name| name.to_str()).filter(|&name| name != "lost+found") {
        let is_folder = root.stat(name).optional()?.is_some_and(|stat| stat.kind != Kind::File);
        if let Some(Err(error)) = is_folder.then(|| store.folder(name)) {
            report.error(&error);
            is_private = false;
        }
    }
    if is_private {
        report.ok(format!("{} is this user's alone", root.path().display()));
    }
    file_system(root, report)
}

fn file_system(folder: &Dir, report: &mut Report) -> Result<()> {
    let path = folder.path().to_string_lossy();
    let remount = |option| {
        let mount = format!("\"$(findmnt -no TARGET -T {})\"", shell_word(&path));
        format!("Run `sudo mount -o remount,{option} {mount}`, or set XDG_DATA_HOME to another file system.")
    };
    if folder.is_noexec()? {
        report.problem(format!("{path} is mounted noexec, so nothing in the store can run"), remount("exec"));
    }
    if folder.mount_has(StatVfsMountFlags::RDONLY)? {
        report
            .warning(format!("{path} is read-only, so hosts can be launched but not changed"), remount("rw"));
    } else if let Some(free) = Some(folder.free_bytes()?).filter(|&free| free < LITTLE_SPACE) {
        let remedy = "Run `mainframe host prune --quarantine`.".into();
        report.warning(format!("{path} has only {} free", retention::size(free)), remedy);
    }
    Ok(())
}
