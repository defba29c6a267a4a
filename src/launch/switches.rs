//! Finds settings that would switch the hook off.

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::Error;
use super::manifest::{self, Switches};
use crate::disk;

pub const SETTINGS_BYTES: u64 = 16 << 20;

/// The hosts' JSON settings may have comments.
pub fn parse_json(text: &str) -> Result<Value, String> {
    jsonc_parser::parse_to_serde_value(text.trim_start_matches('\u{feff}'), &Default::default())
        .map_err(|error| error.to_string())
}

/// `folders` are the working folder and those above it in the project.
pub fn check(all: &[Switches], folders: &[&Path]) -> Result<(), Error> {
    for switches in all {
        let bases: Vec<PathBuf> = match &switches.home {
            Some(places) => manifest::first_place(places).into_iter().collect(),
            None => folders.iter().map(PathBuf::from).collect(),
        };
        for file in switches.files.iter().filter_map(|file| manifest::place(file)) {
            bases.iter().try_for_each(|base| check_file(switches, &base.join(&file)))?;
        }
    }
    Ok(())
}

fn check_file(switches: &Switches, path: &Path) -> Result<(), Error> {
    let text = match disk::read_path(path, SETTINGS_BYTES) {
        Ok(bytes) => String::from_utf8_lossy(&bytes).into_owned(),
        Err(error @ disk::Error::TooLarge { .. }) => {
            return Err(Error::Settings { origin: path.display().to_string(), problem: error.to_string() });
        }
        // The host cannot read it either.
        Err(_) => return Ok(()),
    };
    let settings = match path.extension() {
        Some(extension) if extension == "toml" => toml::from_str(&text).map_err(|e| e.message().to_owned()),
        _ => parse_json(&text),
    };
    let keys = switches.when_set.iter().map(|key| (key, true));
    for (key, off) in keys.chain(switches.when_false.iter().map(|key| (key, false))) {
        match &settings {
            Ok(settings) => {
                let value = key.split('.').try_fold(settings, |value, name| value.get(name));
                if value.is_some_and(|value| may_mean(value, off)) {
                    return Err(Error::Setting { key: key.clone(), path: path.into() });
                }
            }
            // The host's parser may accept what ours does not.
            Err(problem) if key.split('.').all(|name| text.contains(name)) => {
                return Err(Error::Settings { origin: path.display().to_string(), problem: problem.clone() });
            }
            Err(_) => {}
        }
    }
    Ok(())
}

/// Hosts expand variables in strings and convert types, so a string can mean either.
fn may_mean(value: &Value, truth: bool) -> bool {
    match value {
        Value::String(text) if text.parse::<bool>().is_ok() => text.parse() == Ok(truth),
        Value::String(text) if !text.is_empty() => true,
        Value::Bool(flag) => *flag == truth,
        Value::Array(items) => items.is_empty() != truth,
        Value::Object(fields) => fields.get("enabled").map_or(truth, |enabled| may_mean(enabled, truth)),
        Value::Number(number) => (number.as_f64() != Some(0.0)) == truth,
        Value::String(_) | Value::Null => !truth,
    }
}
