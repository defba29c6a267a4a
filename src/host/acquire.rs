//! Gets a pinned archive from the registry or from a folder, and stages it.

use std::fmt;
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

fn open_local(host: Host, target: &Target, path: &Path) -> Result<VerifiedArchive> {
    let (folder, package) = (Dir::open(path)?, &target.package);
    for name in [packed_name(package), url_name(package)] {
        if folder.contains(&name)? {
            return VerifiedArchive::open(&folder, &name, &package.integrity);
        }
    }
    let fetched = LockFile::read(&path.join(LOCK_FILE)).ok().and_then(|mut lock| lock.pins.remove(&host));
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
        Source::Folder(path) => (open_local(host, target, path)?, staging()?),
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
