//! Gets a release from a folder or an HTTPS origin, checks it from the outside in, and stages it.

use std::path::PathBuf;

use minisign_verify::{PublicKey, Signature};
use semver::Version;

use super::checksums::{self, Sha256};
use super::{Context, Error, Release, contents, naming};
use crate::activity::{Activity, Event};
use crate::archive::{Integrity, VerifiedArchive};
use crate::config::Config;
use crate::disk::{self, Dir, Optional};
use crate::net::{self, Client};
use crate::store::{StagedTree, Staging, Store};
use crate::{Code, Result};

/// For the checksum record and the signature.
const SMALL_FILE_LIMIT: u64 = 64 << 10;

#[derive(Clone)]
pub enum Origin {
    Folder(PathBuf),
    /// It never carries the registry's token.
    Server(net::Origin),
}

impl Origin {
    pub fn parse(text: &str) -> Result<Self> {
        if text.contains("://") {
            return Ok(Self::Server(net::Origin::named(text).map_err(Error::BadOrigin)?));
        }
        Ok(Self::Folder(std::path::absolute(text).map_err(|cause| disk::Error::io("open", text, cause))?))
    }

    /// As the receipt remembers it.
    pub fn spelled(&self) -> String {
        match self {
            Self::Folder(path) => path.display().to_string(),
            Self::Server(origin) => origin.as_str().into(),
        }
    }
}

pub fn public_key(text: &str) -> Result<PublicKey, Error> {
    PublicKey::from_base64(text).map_err(|_| Error::BadKey)
}

/// An origin, opened at one version.
enum Shelf {
    Folder(Dir),
    Server { client: Box<Client>, tag: String },
}

impl Shelf {
    fn open(context: &Context, origin: &Origin, version: &Version) -> Result<Self> {
        let tag = format!("v{version}");
        Ok(match origin {
            Origin::Folder(path) => {
                // A copy of a server's tree is as good as a flat folder.
                let tagged = path.join(tag);
                Self::Folder(Dir::open(if tagged.is_dir() { &tagged } else { path })?)
            }
            Origin::Server(origin) => {
                let settings = Config::load(&context.folders, &context.flags)?.network;
                Self::Server { client: Box::new(Client::new(origin.clone(), &settings)?), tag }
            }
        })
    }

    fn small_file(&self, name: &str, activity: &Activity) -> Result<Option<Vec<u8>>> {
        match self {
            Self::Folder(folder) => Ok(disk::read_path(&folder.join(name), SMALL_FILE_LIMIT).optional()?),
            Self::Server { client, tag } => {
                match client.get(&format!("{tag}/{name}"), "*/*", SMALL_FILE_LIMIT, activity) {
                    Err(error) if error.code() == Code::PackageNotFound => Ok(None),
                    body => body.map(Some).map_err(about_origin),
                }
            }
        }
    }

    fn archive(
        &self,
        name: &str,
        Sha256(digest): Sha256,
        staging: &Staging,
        activity: &Activity,
    ) -> Result<Option<VerifiedArchive>> {
        let expected = Integrity::sha256(digest);
        match self {
            Self::Folder(folder) => {
                folder.contains(name)?.then(|| VerifiedArchive::open(folder, name, &expected)).transpose()
            }
            Self::Server { client, tag } => {
                let archive =
                    client.download(&format!("{tag}/{name}"), &expected, staging.workspace(), activity);
                archive.map(Some).map_err(about_origin)
            }
        }
    }
}

/// The client's advice on these is about registries and their tokens.
fn about_origin(error: crate::Error) -> crate::Error {
    match error.code() {
        Code::NetworkPolicy | Code::NetworkAuth => Error::Origin(error).into(),
        _ => error,
    }
}

/// With a `key`, nothing is inflated before the signature has passed.
pub fn stage(
    context: &Context,
    origin: &Origin,
    version: &Version,
    key: Option<&str>,
    activity: &Activity,
) -> Result<(StagedTree, Release)> {
    let (shelf, name) =
        (Shelf::open(context, origin, version)?, naming::archive_name(version, context.platform));
    let missing = |file: &str| Error::NotAtOrigin { origin: origin.spelled(), file: file.into() };
    let file = naming::checksum_name(&name);
    let record = shelf.small_file(&file, activity)?.ok_or_else(|| missing(&file))?;
    let digest = checksums::only(&record, &name).map_err(|mistake| Error::Checksum { file, mistake })?;
    let signature = key.map(|key| -> Result<_> {
        let file = naming::signature_name(&name);
        Ok((public_key(key)?, shelf.small_file(&file, activity)?.ok_or(Error::Unsigned { file })?))
    });
    let signature = signature.transpose()?;

    let data = &context.folders.data;
    let staging =
        if context.is_dry_run() { Staging::for_dry_run(data)? } else { Store::create(data)?.staging()? };
    let archive = shelf.archive(&name, digest, &staging, activity)?.ok_or_else(|| missing(&name))?;
    if let Some((key, signature)) = signature {
        verify(&archive, &name, &key, &signature)?;
    }
    activity.tell(Event::Unpacking);
    let (payload, mut release) = (naming::payload(version, context.platform, digest), None);
    let staged = staging.extract(&payload, archive, |folder, tree| {
        contents::check(&payload, digest, folder, tree).map(|checked| release = Some(checked))
    })?;
    Ok((staged, release.ok_or_else(|| missing(&name))?))
}

fn verify(archive: &VerifiedArchive, name: &str, key: &PublicKey, signature: &[u8]) -> Result<()> {
    let refuse = |cause| Error::BadSignature { archive: name.into(), cause };
    let signature = Signature::decode(&String::from_utf8_lossy(signature)).map_err(refuse)?;
    let mut verifier = key.verify_stream(&signature).map_err(refuse)?;
    archive.read_verified(|bytes| {
        verifier.update(bytes);
        Ok(())
    })?;
    Ok(verifier.finalize().map_err(refuse)?)
}
