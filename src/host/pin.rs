//! A pin: one version and its SRI on each platform. Package names come from the manifest alone.

use std::collections::BTreeMap;
use std::str::FromStr;

use semver::Version;
use serde::{Deserialize, Serialize};

use super::{Error, Host};
use crate::Result;
use crate::archive::Integrity;
use crate::platform::Platform;
use crate::store::{GenerationName, Package, Payload};

/// Leaves room for the rest of a generation's name in one file name.
const VERSION_BYTES: usize = 100;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Pin {
    pub version: Version,
    /// It was made without the registry's signature, with `--allow-unsigned`.
    pub unsigned: bool,
    pub integrity: BTreeMap<Platform, Integrity>,
}

/// What one platform needs of a pin.
pub struct Target {
    pub payload: Payload,
    pub package: Package,
    pub name: GenerationName,
    pub is_native: bool,
}

impl Pin {
    pub fn target(&self, host: Host, platform: Platform) -> Result<Target> {
        let mut manifest = host.manifest()?;
        let (Some(build), Some(integrity)) =
            (manifest.platforms.remove(&platform), self.integrity.get(&platform))
        else {
            return Err(Error::PlatformMissing { host, version: self.version.clone(), platform }.into());
        };
        let version = format!("{}{}", self.version, build.version_suffix);
        let package = Package { name: build.package, version, integrity: integrity.clone() };
        let runtime = manifest.node.map_or("native".into(), |major| format!("node>={major}"));
        let definition =
            [("command", manifest.command), ("versions_from", manifest.versions_from), ("runtime", runtime)];
        let payload = Payload {
            name: host.name().into(),
            version: self.version.clone(),
            platform,
            packages: vec![package.clone()],
            entry_point: build.entry_point,
            definition: definition.into_iter().map(|(key, value)| (key.into(), value)).collect(),
        };
        Ok(Target { name: payload.generation_name(), payload, package, is_native: manifest.node.is_none() })
    }

    /// Whether the two name the same bytes, however each was checked and whatever else it lists.
    pub fn is_same_release(&self, other: &Self) -> bool {
        let agrees = |(platform, ours)| other.integrity.get(platform).is_none_or(|theirs| theirs == ours);
        self.version == other.version && self.integrity.iter().all(agrees)
    }
}

/// `HOST` or `HOST@VERSION`, as typed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Request {
    pub host: Host,
    pub version: Option<Version>,
}

impl From<Host> for Request {
    fn from(host: Host) -> Self {
        Self { host, version: None }
    }
}

impl FromStr for Request {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (host, version) = text.split_once('@').unwrap_or((text, "latest"));
        let version =
            (!version.eq_ignore_ascii_case("latest")).then(|| parse_version(version)).transpose()?;
        Ok(Self { host: host.parse::<Host>().map_err(|unknown| unknown.to_string())?, version })
    }
}

pub fn parse_version(text: &str) -> Result<Version, String> {
    let version =
        text.trim().trim_start_matches(['v', 'V']).parse().ok().filter(|_| text.len() <= VERSION_BYTES);
    version.ok_or_else(|| format!("`{text}` is not an exact version such as 1.2.3"))
}
