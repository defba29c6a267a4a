//! `host fetch`: fills a folder with verified archives and their lock, for `--package-dir`.

use std::path::Path;

use super::{Context, Host, LOCK_FILE, LockFile, acquire};
use crate::activity::Activity;
use crate::archive::VerifiedArchive;
use crate::disk::{self, Access, Dir};
use crate::operation::Outcome;
use crate::{Code, Result};

/// The folder is meant to be carried to other machines and users.
const SHARED_FILE: u32 = 0o644;

pub fn fetch(context: &Context, host: Host, to: &Path, activity: &Activity) -> Result<Outcome<'static>> {
    let (decided, target) = context.current(host, activity)?;
    let (folder, name) = (Dir::create_path(to)?, acquire::packed_name(&target.package));
    let is_there = folder.contains(&name)?
        && match VerifiedArchive::open(&folder, &name, &target.package.integrity) {
            Ok(_) => true,
            Err(error) if matches!(error.code(), Code::PackageIntegrity | Code::PackageArchive) => false,
            Err(error) => return Err(error),
        };
    if !is_there {
        let archive = acquire::download(context, &target.package, &folder, activity)?;
        let identity = || folder.identity(&name).ok();
        let before = identity();
        let copy = || {
            folder.replace_file_with(&name, SHARED_FILE, |file| {
                archive.read_verified(|bytes| Ok(file.write(bytes)?))
            })
        };
        activity.commit(copy, || identity() == before)?;
    }
    // Other hosts, and other processes, add their pins to the same lock.
    let guard = Dir::open(to)?;
    disk::wait_for(|| guard.try_lock(Access::Exclusive), || ())?;
    let lock = LockFile::read(&to.join(LOCK_FILE))?;
    let is_pinned = lock.pins.get(&host) == Some(&decided.pin);
    if !is_pinned {
        lock.commit(host, &decided.pin, SHARED_FILE, activity)?;
    }
    folder.settle()?;
    let (result, words) =
        if is_there && is_pinned { ("already-fetched", "is already in") } else { ("fetched", "fetched to") };
    let path = folder.join(name).display().to_string();
    let line = format!("{host} {} for {} {words} {path}", decided.pin.version, context.platform);
    Ok(Outcome::new(result, line).with("platform", context.platform).with("path", path))
}
