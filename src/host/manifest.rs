//! The five hosts, and what `manifests/hosts/` says each is made of.

use std::collections::BTreeMap;
use std::fmt;
use std::path::Path;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::platform::Platform;
use crate::user_file::UserFile;
use crate::{Code, Result};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(into = "&str", try_from = "String")]
pub enum Host {
    ClaudeCode,
    Codex,
    Copilot,
    Gemini,
    Opencode,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Manifest {
    /// Its usual name on PATH.
    pub command: String,
    /// The package whose versions are the host's versions.
    pub versions_from: String,
    /// For a JavaScript host, the lowest major version of Node that runs it.
    pub node: Option<u32>,
    pub platforms: BTreeMap<Platform, Build>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Build {
    pub package: String,
    /// Added to the host's version to give the package's.
    #[serde(default)]
    pub version_suffix: String,
    pub entry_point: String,
}

impl Host {
    pub const ALL: [Self; 5] = [Self::ClaudeCode, Self::Codex, Self::Copilot, Self::Gemini, Self::Opencode];

    pub fn name(self) -> &'static str {
        match self {
            Self::ClaudeCode => "claude-code",
            Self::Codex => "codex",
            Self::Copilot => "copilot",
            Self::Gemini => "gemini",
            Self::Opencode => "opencode",
        }
    }

    pub fn manifest(self) -> Result<Manifest> {
        let text = match self {
            Self::ClaudeCode => include_str!("../../manifests/hosts/claude-code.toml"),
            Self::Codex => include_str!("../../manifests/hosts/codex.toml"),
            Self::Copilot => include_str!("../../manifests/hosts/copilot.toml"),
            Self::Gemini => include_str!("../../manifests/hosts/gemini.toml"),
            Self::Opencode => include_str!("../../manifests/hosts/opencode.toml"),
        };
        Ok(UserFile::from_bytes(Path::new(self.name()), text.into(), Code::RecordDamaged)?.parse()?)
    }
}

#[derive(Debug, thiserror::Error)]
#[error("unknown host `{0}`; the hosts are {all}", all = Host::ALL.map(Host::name).join(", "))]
pub struct UnknownHost(String);

impl FromStr for Host {
    type Err = UnknownHost;

    fn from_str(name: &str) -> Result<Self, UnknownHost> {
        let found = Self::ALL.into_iter().find(|host| host.name().eq_ignore_ascii_case(name));
        found
            .or(name.eq_ignore_ascii_case("claude").then_some(Self::ClaudeCode))
            .ok_or(UnknownHost(name.into()))
    }
}

impl TryFrom<String> for Host {
    type Error = UnknownHost;

    fn try_from(name: String) -> Result<Self, UnknownHost> {
        name.parse()
    }
}

impl From<Host> for &str {
    fn from(host: Host) -> Self {
        host.name()
    }
}

impl fmt::Display for Host {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}
