//! Gets a pinned archive from the registry or from a folder, and stages it.

use std::fmt;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use super::pin::Target;
use super::{Context, Error, Host, LOCK_FILE, LockFile, package_check};
use crate::Result;
use crate::activity::{Activity, Event};
use crate::archive::VerifiedArchive;
use crate::disk::Dir;
use crate::store::{Package, StagedTree, Staging, Store};

#[derive(Clone, Debug)]
pub enum Source {
    Download,
    /// Strictly offline.
    Folder(PathBuf),
}

impl fmt::Display for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Download => f.write_str("by download"),
            Self::Folder(path) => write!(f, "from {}", path.display()),
        }
    }
}

/// As `npm pack` names it. Unlike the name in the URL, this one includes the scope.
pub fn packed_name(package: &Package) -> String {
    format!("{}-{}.tgz", package.name.trim_start_matches('@').replace('/', "-"), package.version)
}

fn url_name(package: &Package) -> String {
    format!("{}-{}.tgz", package.name.rsplit('/').next().unwrap_or_default(), package.version)
}

pub fn download(
    context: &Context,
    package: &Package,
    workspace: &Dir,
    activity: &Activity,
) -> Result<VerifiedArchive> {
    let path = format!("{}/-/{}", package.name, url_name(package));
    context.client()?.download(&path, &package.integrity, workspace, activity)
}

fn open_folder(path: &Path) -> Result<Dir> {
    Dir::open(path).map_err(|error| {
        let is_absent = error.is(ErrorKind::NotFound) || error.is(ErrorKind::NotADirectory);
        if is_absent { Error::NoFolder { folder: path.into() }.into() } else { error.into() }
    })
}

/// The lock that `fetch` left beside the archives.
pub fn fetched_lock(folder: &Path) -> Result<LockFile> {
    if !open_folder(folder)?.contains(LOCK_FILE)? {
        return Err(Error::NotFetched { folder: folder.into() }.into());
    }
    LockFile::read(&folder.join(LOCK_FILE))
}

/// Refuses a folder that lacks the archive, so that nobody is asked to agree to a plan that must fail.
pub fn check_source(host: Host, target: &Target, source: &Source) -> Result<()> {
    match source {
        Source::Folder(path) => find_local(host, target, path).map(drop),
        Source::Download => Ok(()),
    }
}

/// The open folder, and the archive's name in it.
fn find_local(host: Host, target: &Target, path: &Path) -> Result<(Dir, String)> {
    let (folder, package) = (open_folder(path)?, &target.package);
    for name in [packed_name(package), url_name(package)] {
        if folder.contains(&name)? {
            return Ok((folder, name));
        }
    }
    let fetched = fetched_lock(path).ok().and_then(|mut lock| lock.pins.remove(&host));
    let other_pin = fetched.map(|pin| pin.version).filter(|version| *version != target.payload.version);
    Err(Error::ArchiveMissing { folder: path.into(), file: packed_name(package), host, other_pin }.into())
}

/// In a dry run the tree is also read back and authenticated, since it will not be published.
pub fn stage(
    context: &Context,
    host: Host,
    target: &Target,
    source: &Source,
    activity: &Activity,
) -> Result<StagedTree> {
    let data = &context.folders.data;
    let staging =
        || if context.is_dry_run() { Staging::for_dry_run(data) } else { Store::create(data)?.staging() };
    let (archive, staging) = match source {
        Source::Folder(path) => {
            let (folder, name) = find_local(host, target, path)?;
            (VerifiedArchive::open(&folder, &name, &target.package.integrity)?, staging()?)
        }
        Source::Download => {
            let staging = staging()?;
            (download(context, &target.package, staging.workspace(), activity)?, staging)
        }
    };
    activity.tell(Event::Unpacking);
    let staged = staging
        .extract(&target.payload, archive, |folder, tree| package_check::check(target, folder, tree))?;
    if context.is_dry_run() {
        staged.authenticate()?;
        activity.facts().bundle_id = Some(staged.receipt().bundle_id.clone());
    }
    Ok(staged)
}
