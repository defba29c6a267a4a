//! What `manifests/launch/` says about starting each host. None of it is part of a bundle ID.
//!
//! A *place* in those files is a path that may start with `~/` or `$VARIABLE`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use semver::Version;
use serde::Deserialize;
use serde::de::DeserializeOwned;

use crate::host::Host;
use crate::user_file::UserFile;
use crate::{Code, Result, folders};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Manifest {
    /// The oldest version that the hook's registration is known to work with.
    pub minimum: Version,
    pub tested: Version,
    /// Added unless the user gave them too, since a host may refuse a repeated flag.
    #[serde(default)]
    pub flags: Vec<String>,
    #[serde(default)]
    pub arguments: Vec<String>,
    #[serde(default)]
    pub set: BTreeMap<String, String>,
    #[serde(default)]
    pub unset: Vec<String>,
    /// Names the folder into which the host unpacks more of its own code.
    pub cache_variable: Option<String>,
    /// Wildcard patterns for arguments that would drop the hook.
    #[serde(default)]
    pub refused: Vec<String>,
    /// Patterns for options that launch has to read, and so refuses after a `--` that may be a value.
    #[serde(default)]
    pub refused_in_doubt: Vec<String>,
    #[serde(default)]
    pub refused_values: Vec<RefusedValues>,
    /// Variables that must be unset, empty, `0` or `false`.
    #[serde(default)]
    pub refused_variables: Vec<String>,
    /// The options that take a value and may come before a subcommand. Without this list, only the very
    /// first argument is taken for one.
    pub valued: Option<Vec<String>>,
    /// Subcommands that would change the host's installation.
    #[serde(default)]
    pub updaters: Vec<String>,
    /// Subcommands that get none of our arguments. Only the very first argument counts, so that a gap in
    /// `valued` cannot drop the hook.
    #[serde(default)]
    pub unwired: Vec<String>,
    /// Subcommands, and patterns for options, with which another process runs the tools.
    #[serde(default)]
    pub elsewhere: Vec<String>,
    /// Options that name the folder in which the agent works.
    #[serde(default)]
    pub folder_options: Vec<String>,
    /// With this list of subcommands, any other first word names that folder.
    pub folder_unless: Option<Vec<String>>,
    #[serde(default)]
    pub switches: Vec<Switches>,
    /// What the host writes to, for a sandbox. Of each list, the first place that has a value counts.
    pub writable: Vec<Vec<String>>,
    pub own_sandbox: Option<OwnSandbox>,
}

/// A sandbox that the host uses by default, and that cannot start inside ours.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct OwnSandbox {
    pub options: Vec<String>,
    /// The value of those options that switches it off.
    pub off: String,
    pub off_flags: Vec<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct RefusedValues {
    pub options: Vec<String>,
    /// Patterns, for a value without its quotes and spaces.
    pub values: Vec<String>,
}

/// Settings that drop the hook, and that nothing on the command line outranks.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Switches {
    /// The folder that holds `files`: the first of these places that has a value. Otherwise the project.
    pub home: Option<Vec<String>>,
    /// Whether the folders above the project count too.
    #[serde(default)]
    pub upwards: bool,
    /// JSON, TOML or `.env` files, and folders of JSON files.
    pub files: Vec<String>,
    /// Options whose value is more such settings, as JSON.
    #[serde(default)]
    pub options: Vec<String>,
    /// Dotted keys that must be missing, false or empty.
    #[serde(default)]
    pub when_set: Vec<String>,
    #[serde(default)]
    pub when_false: Vec<String>,
    /// As `when_set`, but a list is harmless unless it has this item.
    #[serde(default)]
    pub when_listing: BTreeMap<String, String>,
}

impl Manifest {
    pub fn of(host: Host) -> Result<Self> {
        parse(match host {
            Host::ClaudeCode => include_str!("../../manifests/launch/claude-code.toml"),
            Host::Codex => include_str!("../../manifests/launch/codex.toml"),
            Host::Copilot => include_str!("../../manifests/launch/copilot.toml"),
            Host::Gemini => include_str!("../../manifests/launch/gemini.toml"),
            Host::Opencode => include_str!("../../manifests/launch/opencode.toml"),
        })
    }
}

pub fn parse<T: DeserializeOwned>(text: &str) -> Result<T> {
    Ok(UserFile::from_bytes(Path::new("manifests/launch"), text.into(), Code::RecordDamaged)?.parse()?)
}

/// A place's variable part, if it has one, and the rest. `None` when the variable has no value.
pub fn split_place(place: &str) -> Option<(PathBuf, &str)> {
    let (first, rest) = place.split_once('/').unwrap_or((place, ""));
    match first.strip_prefix('$') {
        Some(name) => Some((std::path::absolute(std::env::var_os(name)?).ok()?, rest)),
        None if first == "~" => Some((folders::home()?, rest)),
        None => Some((PathBuf::new(), place)),
    }
}

pub fn place(place: &str) -> Option<PathBuf> {
    split_place(place).map(|(base, rest)| if rest.is_empty() { base } else { base.join(rest) })
}

pub fn first_place(places: &[String]) -> Option<PathBuf> {
    places.iter().find_map(|text| place(text))
}
