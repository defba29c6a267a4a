//! A registry's document about one package. Only the entries that are asked for get parsed.

use std::collections::HashMap;

use jiff::Timestamp;
use semver::Version;
use serde::Deserialize;
use serde_json::value::RawValue;

use super::pin::parse_version;
use super::signature::Signature;
use super::{Context, Error};
use crate::Result;
use crate::activity::Activity;

const SIZE_LIMIT: u64 = 128 << 20;

#[derive(Deserialize)]
pub struct Packument<'a> {
    #[serde(skip)]
    package: &'a str,
    name: Option<String>,
    #[serde(rename = "dist-tags")]
    tags: Option<Tags>,
    #[serde(borrow)]
    versions: HashMap<String, &'a RawValue>,
    #[serde(borrow)]
    time: Option<HashMap<String, &'a RawValue>>,
}

#[derive(Deserialize)]
struct Tags {
    latest: Option<String>,
}

#[derive(Deserialize)]
struct Entry {
    dist: Dist,
}

#[derive(Deserialize)]
pub struct Dist {
    pub integrity: Option<String>,
    pub signatures: Option<Vec<Signature>>,
}

pub struct Release {
    pub version: Version,
    pub published: Option<Timestamp>,
}

/// The full form, since the abbreviated one has no publish times.
pub fn download(context: &Context, package: &str, activity: &Activity) -> Result<Vec<u8>> {
    context.client()?.get(&package.replace('/', "%2f"), "application/json", SIZE_LIMIT, activity)
}

impl<'a> Packument<'a> {
    pub fn parse(package: &'a str, bytes: &'a [u8]) -> Result<Self, Error> {
        let parsed: Self = serde_json::from_slice(bytes).map_err(|cause| unusable(package, cause))?;
        match &parsed.name {
            Some(name) if name != package => Err(unusable(package, format!("it describes {name}"))),
            _ => Ok(Self { package, ..parsed }),
        }
    }

    pub fn has(&self, version: &Version) -> bool {
        self.versions.contains_key(&version.to_string())
    }

    pub fn published(&self, version: &str) -> Option<Timestamp> {
        serde_json::from_str::<String>(self.time.as_ref()?.get(version)?.get()).ok()?.parse().ok()
    }

    /// Stable releases that are not above the `latest` tag, newest first.
    pub fn stable_releases(&self) -> Result<Vec<Release>, Error> {
        let latest =
            self.tags.as_ref().and_then(|tags| tags.latest.as_deref()).map(parse_version).transpose();
        let latest =
            latest.map_err(|problem| unusable(self.package, format!("its `latest` tag {problem}")))?;
        let release = |text: &String| {
            let version = Version::parse(text).ok().filter(|v| v.pre.is_empty() && v.build.is_empty())?;
            let is_released = latest.as_ref().is_none_or(|latest| version <= *latest);
            is_released.then(|| Release { version, published: self.published(text) })
        };
        let mut releases: Vec<Release> = self.versions.keys().filter_map(release).collect();
        releases.sort_unstable_by(|a, b| b.version.cmp(&a.version));
        Ok(releases)
    }

    pub fn dist(&self, version: &str) -> Result<Option<Dist>, Error> {
        let entry =
            self.versions.get(version).map(|raw| serde_json::from_str::<Entry>(raw.get())).transpose();
        Ok(entry
            .map_err(|cause| unusable(self.package, format!("version {version}: {cause}")))?
            .map(|e| e.dist))
    }
}

pub fn unusable(package: &str, problem: impl ToString) -> Error {
    Error::Metadata { package: package.into(), problem: problem.to_string() }
}
