//! Makes a pin from the registry's metadata. No archive is downloaded.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use semver::Version;

use super::choose::{Choice, Rules, choose};
use super::manifest::Manifest;
use super::packument::{self, Packument, unusable};
use super::roots::History;
use super::{Context, Decided, Error, Host, Pin, PinnedBy, Request, Scope, signature};
use crate::activity::Activity;
use crate::archive::Integrity;
use crate::config::SigningKey;
use crate::platform::Platform;
use crate::{Code, Result, parallel};

/// Few, because each document is held whole.
const CONCURRENT_DOCUMENTS: usize = 3;

#[derive(Clone, Copy, Default)]
pub struct Options {
    pub allow_unsigned: bool,
    /// Overrides the config's.
    pub min_age: Option<Duration>,
}

/// The release to move to from `current`, under `scope`'s history.
pub fn newer_release(
    context: &Context,
    host: Host,
    packument: &Packument<'_>,
    scope: &Scope,
    above: Option<&Version>,
    min_age: Option<Duration>,
) -> Result<Choice> {
    let history =
        context.store()?.map(|store| History::read(&store, scope, host)).transpose()?.unwrap_or_default();
    let min_age = min_age.unwrap_or(context.config()?.min_age);
    let rules = Rules { now: jiff::Timestamp::now(), min_age, above, rolled_back: &history.rolled_back };
    Ok(choose(&packument.stable_releases()?, &rules))
}

/// The pin that `request` asks for. That is the current one when nothing newer is eligible.
pub fn resolve(
    context: &Context,
    request: &Request,
    scope: &Scope,
    current: &Decided,
    options: Options,
    activity: &Activity,
) -> Result<Pin> {
    let (host, manifest) = (request.host, request.host.manifest()?);
    let bytes = packument::download(context, &manifest.versions_from, activity)?;
    let main = Packument::parse(&manifest.versions_from, &bytes)?;
    let version = match &request.version {
        Some(version) if main.has(version) => version.clone(),
        Some(version) => return Err(Error::NoSuchVersion { host, version: version.clone() }.into()),
        None => {
            // A shipped pin was never installed or chosen, so nothing is lost by going below it.
            let above = (current.by != PinnedBy::Shipped).then_some(&current.pin.version);
            let Choice { version, held_back } =
                newer_release(context, host, &main, scope, above, options.min_age)?;
            if version.is_none() && above.is_none() {
                return Err(Error::NoEligibleVersion { host, held: held_back }.into());
            }
            activity.facts().notes.extend(held_back);
            let Some(version) = version else { return Ok(current.pin.clone()) };
            version
        }
    };
    activity.facts().version = Some(version.to_string());

    let keys = signature::trusted_keys(context.config()?.keys.clone())?;
    let reader = Reader {
        manifest: &manifest,
        version: &version,
        keys: &keys,
        allow_unsigned: options.allow_unsigned,
    };
    let mut found = reader.builds_in(&manifest.versions_from, &main)?;
    drop(main);
    drop(bytes);
    let packages = manifest.platforms.values().map(|build| build.package.as_str());
    let others: BTreeSet<&str> = packages.filter(|package| *package != manifest.versions_from).collect();
    let read = |package| match packument::download(context, package, activity) {
        Ok(bytes) => reader.builds_in(package, &Packument::parse(package, &bytes)?),
        Err(error) if error.code() == Code::PackageNotFound => Ok(Vec::new()),
        Err(error) => Err(error),
    };
    for builds in parallel::map(others.into_iter().collect(), CONCURRENT_DOCUMENTS, read) {
        found.extend(builds?);
    }

    let unsigned = found.iter().any(|build| build.is_unsigned);
    let integrity: BTreeMap<_, _> =
        found.into_iter().map(|build| (build.platform, build.integrity)).collect();
    let pin = Pin { version, unsigned, integrity };
    pin.target(host, context.platform)?;
    let missing: Vec<&str> =
        Platform::ALL.into_iter().filter(|p| !pin.integrity.contains_key(p)).map(Platform::name).collect();
    if !missing.is_empty() {
        activity.note(format!("{} has no package for {}", pin.version, missing.join(", ")));
    }
    if pin.version == current.pin.version && !pin.is_same_release(&current.pin) {
        activity.note(format!("this origin serves other bytes for {} than before ({current})", pin.version));
    }
    Ok(pin)
}

struct Reader<'a> {
    manifest: &'a Manifest,
    version: &'a Version,
    keys: &'a [SigningKey],
    allow_unsigned: bool,
}

struct Found {
    platform: Platform,
    integrity: Integrity,
    is_unsigned: bool,
}

impl Reader<'_> {
    /// The builds of this version that are published as `package`, each with its signature checked.
    fn builds_in(&self, package: &str, packument: &Packument<'_>) -> Result<Vec<Found>> {
        let mut found = Vec::new();
        for (&platform, build) in self.manifest.platforms.iter().filter(|(_, build)| build.package == package)
        {
            let version = format!("{}{}", self.version, build.version_suffix);
            let Some(dist) = packument.dist(&version)? else { continue };
            let stated = dist.integrity.unwrap_or_default();
            let sha512 =
                stated.split_whitespace().filter_map(|sri| sri.parse().ok()).find(Integrity::is_sha512);
            let integrity =
                sha512.ok_or_else(|| unusable(package, format!("version {version} has no SHA-512 SRI")))?;
            let (signed, signatures) = (format!("{package}@{version}"), dist.signatures.unwrap_or_default());
            let is_unsigned = match signature::verify(
                &signed,
                &stated,
                packument.published(&version),
                &signatures,
                self.keys,
            ) {
                Ok(()) => false,
                Err(signature::Error::Missing { .. }) if self.allow_unsigned => true,
                Err(error) => return Err(error.into()),
            };
            found.push(Found { platform, integrity, is_unsigned });
        }
        Ok(found)
    }
}
