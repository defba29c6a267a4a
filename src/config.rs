//! The user's `config.toml`, with command-line flags laid over it. A project has no say here.

use std::path::{Path, PathBuf};
use std::time::Duration;

use base64::Engine;
use serde::Deserialize;
use toml::Spanned;

use crate::folders::{self, Folders};
use crate::net::{self, BadUrl, Origin, Proxy};
use crate::user_file::UserFile;
use crate::{Code, Fault, Result, record};

pub const FILE_NAME: &str = "config.toml";
const FORMAT: u64 = 1;
const DEFAULT_MIN_AGE: Duration = Duration::from_secs(24 * 60 * 60);
const DEFAULT_STALL_TIMEOUT: Duration = Duration::from_secs(15);

/// What the command line says about the network.
#[derive(Clone, Debug, Default)]
pub struct Flags {
    pub registry: Option<String>,
    pub ca_file: Option<PathBuf>,
    pub proxy: Option<String>,
}

pub struct Config {
    pub network: net::Settings,
    pub min_age: Duration,
    /// Trusted as well as the embedded ones.
    pub keys: Vec<SigningKey>,
    registry: Option<Origin>,
    token_env: Option<String>,
}

/// A registry's ECDSA P-256 key, with the field names that registries publish.
#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SigningKey {
    pub keyid: String,
    #[serde(deserialize_with = "p256_point")]
    pub key: Vec<u8>,
    #[serde(default, deserialize_with = "expiry")]
    pub expires: Option<jiff::Timestamp>,
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
struct Stored {
    #[serde(rename = "format")]
    _format: Option<u64>,
    registry: Option<Spanned<String>>,
    #[serde(alias = "token-env")]
    token_env: Option<String>,
    #[serde(alias = "ca-file")]
    ca_file: Option<PathBuf>,
    proxy: Option<Spanned<String>>,
    #[serde(default, alias = "no-proxy")]
    no_proxy: Vec<String>,
    #[serde(default, alias = "min-age", deserialize_with = "duration")]
    min_age: Option<Duration>,
    #[serde(default, alias = "stall-timeout", deserialize_with = "duration")]
    stall_timeout: Option<Duration>,
    #[serde(default)]
    keys: Vec<SigningKey>,
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{flag}: {cause}")]
    Flag { flag: &'static str, cause: BadUrl },
    #[error("{variable}, which `token_env` in config.toml names, {problem}")]
    Token { variable: String, problem: &'static str },
}

impl Fault for Error {
    fn code(&self) -> Code {
        if let Self::Flag { .. } = self { Code::Usage } else { Code::ConfigInvalid }
    }

    fn suggestion(&self) -> String {
        match self {
            Self::Flag { flag: "--proxy", .. } => "Give a URL such as http://proxy.example.com:3128.".into(),
            Self::Flag { .. } => "Give a URL such as https://npm.example.com/repository/npm.".into(),
            Self::Token { .. } => "Export the mirror's token in that variable.".into(),
        }
    }
}

impl Config {
    pub fn load(folders: &Folders, flags: &Flags) -> Result<Self> {
        let path = folders.config.join(FILE_NAME);
        let file = match UserFile::read(&path, Code::ConfigInvalid)? {
            Some(file) => file,
            None => UserFile::from_bytes(&path, Vec::new(), Code::ConfigInvalid)?,
        };
        record::check_format(&path, file.format()?.unwrap_or(FORMAT), FORMAT)?;
        let stored: Stored = file.parse()?;
        let configured =
            stored.registry.map(|url| file.convert(&url, |url| Origin::named(url))).transpose()?;
        let configured_proxy =
            stored.proxy.map(|url| file.convert(&url, |url| Proxy::parse(url))).transpose()?;

        let bad_flag = |flag| move |cause| Error::Flag { flag, cause };
        let named =
            flags.registry.as_deref().map(Origin::named).transpose().map_err(bad_flag("--registry"))?;
        let proxy = flags.proxy.as_deref().map(Proxy::parse).transpose().map_err(bad_flag("--proxy"))?;
        let mut proxy = proxy.or(configured_proxy);
        if let Some(proxy) = &mut proxy {
            proxy.bypass = stored.no_proxy;
        }
        // The token belongs to the mirror that the file names, and not to one that a flag puts in its place.
        let is_replaced = matches!((&named, &configured), (Some(a), Some(b)) if !a.is_same_server(b));
        Ok(Self {
            network: net::Settings {
                ca_file: flags.ca_file.clone().or(stored.ca_file.map(|path| resolve(&path, &folders.config))),
                proxy,
                stall_timeout: stored.stall_timeout.filter(|t| !t.is_zero()).unwrap_or(DEFAULT_STALL_TIMEOUT),
            },
            min_age: stored.min_age.unwrap_or(DEFAULT_MIN_AGE),
            keys: stored.keys,
            registry: named.or(configured),
            token_env: stored.token_env.filter(|_| !is_replaced),
        })
    }

    /// The origin with no token.
    pub fn origin(&self) -> Result<Origin> {
        let origin = self.registry.clone().map_or_else(Origin::default_registry, Ok);
        Ok(origin.map_err(|cause| Error::Flag { flag: "--registry", cause })?)
    }

    /// Reads the token, so call it only when a request is about to be made.
    pub fn registry(&self) -> Result<Origin> {
        let origin = self.origin()?;
        let (Some(_mirror), Some(variable)) = (&self.registry, &self.token_env) else { return Ok(origin) };
        let refuse = |problem| {
            // Someone may have put the token itself there.
            let is_name = variable.bytes().all(|byte| matches!(byte, b'A'..=b'Z' | b'0'..=b'9' | b'_'));
            Error::Token { variable: if is_name { variable } else { "the variable" }.into(), problem }
        };
        let token = std::env::var(variable).ok().filter(|token| !token.trim().is_empty());
        let token = token.ok_or_else(|| refuse("is not set"))?;
        Ok(origin.with_token(&token).map_err(|_| refuse("holds characters that a header cannot carry"))?)
    }
}

/// A path in the file is relative to the file's folder, or to the home folder after `~/`.
fn resolve(path: &Path, config: &Path) -> PathBuf {
    match (path.strip_prefix("~"), folders::home()) {
        (Ok(rest), Some(home)) => home.join(rest),
        _ => config.join(path),
    }
}

/// Such as `0`, `30s`, `24h` or `7 days`.
pub fn parse_duration(text: &str) -> Result<Duration, String> {
    let parsed = humantime::parse_duration(text).or_else(|_| humantime::parse_duration(&text.to_lowercase()));
    parsed.map_err(|_| format!("`{text}` is not a duration such as \"30s\", \"24h\" or \"7d\""))
}

fn duration<'de, D: serde::Deserializer<'de>>(input: D) -> Result<Option<Duration>, D::Error> {
    let text = match toml::Value::deserialize(input)? {
        toml::Value::String(text) => text,
        other => other.to_string(),
    };
    parse_duration(&text).map(Some).map_err(serde::de::Error::custom)
}

fn expiry<'de, D: serde::Deserializer<'de>>(input: D) -> Result<Option<jiff::Timestamp>, D::Error> {
    let value = toml::Value::deserialize(input)?;
    let text = value.as_str().map_or_else(|| value.to_string(), String::from);
    let mistake = |_| serde::de::Error::custom("an expiry is a time such as 2030-01-31T00:00:00Z");
    text.parse().map(Some).map_err(mistake)
}

/// The curve point inside a base64 SPKI key.
fn p256_point<'de, D: serde::Deserializer<'de>>(input: D) -> Result<Vec<u8>, D::Error> {
    const PREFIX: &[u8] = b"\x30\x59\x30\x13\x06\x07\x2a\x86\x48\xce\x3d\x02\x01\x06\x08\x2a\x86\x48\xce\x3d\x03\x01\x07\x03\x42\x00";
    let spki =
        base64::prelude::BASE64_STANDARD.decode(String::deserialize(input)?.trim()).unwrap_or_default();
    let point = spki.strip_prefix(PREFIX).filter(|point| point.len() == 65);
    point.map(Vec::from).ok_or_else(|| serde::de::Error::custom("this is not a base64 SPKI key for P-256"))
}
