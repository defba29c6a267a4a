//! Finds settings that would switch the hook off.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use serde_json::Value;

use super::manifest::{self, Manifest, Switches};
use super::{Error, arguments};
use crate::disk;

pub const SETTINGS_BYTES: u64 = 16 << 20;

/// The hosts' JSON settings may have comments.
pub fn parse_json(text: &str) -> Result<Value, String> {
    jsonc_parser::parse_to_serde_value(text.trim_start_matches('\u{feff}'), &Default::default())
        .map_err(|error| error.to_string())
}

/// `working` is the folder in `project` where the agent starts.
pub fn check(manifest: &Manifest, given: &[OsString], working: &Path, project: &Path) -> Result<(), Error> {
    let is_set = |name: &&String| std::env::var(name).is_ok_and(|value| may_mean(&value.into(), true));
    if let Some(name) = manifest.refused_variables.iter().find(is_set) {
        return Err(Error::Argument { argument: name.clone() });
    }
    for switches in &manifest.switches {
        for option in &switches.options {
            for text in arguments::values(given, &[option]).iter().map(|found| found.value.to_string_lossy())
            {
                check_settings(switches, format!("the value of `{option}`"), &text, parse_json(&text))?;
            }
        }
        let around = working.ancestors().filter(|folder| switches.upwards || folder.starts_with(project));
        let bases: Vec<PathBuf> = match &switches.home {
            Some(places) => manifest::first_place(places).into_iter().collect(),
            None => around.map(PathBuf::from).collect(),
        };
        let files = switches.files.iter().filter_map(|file| manifest::place(file));
        let paths: BTreeSet<_> =
            files.flat_map(|file| bases.iter().map(move |base| base.join(&file))).collect();
        for path in paths {
            let inside = path.read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
            let inside = inside.filter(|file| file.extension().is_some_and(|extension| extension == "json"));
            inside.chain([path]).try_for_each(|file| check_file(switches, &file))?;
        }
    }
    Ok(())
}

fn parse_variables(text: &str) -> Value {
    let variable = |line: &str| {
        let (name, value) = line.split('#').next()?.split_once(['=', ':'])?;
        let name = name.trim_start_matches('\u{feff}').split_whitespace().last()?;
        Some((name.to_owned(), Value::from(value.trim().trim_matches(['"', '\'']))))
    };
    Value::Object(text.lines().filter_map(variable).collect())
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
        _ if path.ends_with(".env") => Ok(parse_variables(&text)),
        _ => parse_json(&text),
    };
    check_settings(switches, path.display().to_string(), &text, settings)
}

fn check_settings(
    switches: &Switches,
    origin: String,
    text: &str,
    settings: Result<Value, String>,
) -> Result<(), Error> {
    let mut rules = (switches.when_set.iter().map(|key| (key, true, None)))
        .chain(switches.when_false.iter().map(|key| (key, false, None)))
        .chain(switches.when_listing.iter().map(|(key, item)| (key, true, Some(item))));
    let settings = match settings {
        Ok(settings) => settings,
        // The host's parser may accept what ours does not.
        Err(problem) if rules.any(|(key, ..)| key.split('.').all(|name| text.contains(name))) => {
            return Err(Error::Settings { origin, problem });
        }
        Err(_) => return Ok(()),
    };
    for (key, off, item) in rules {
        let is_off = |value: &Value| match value.as_array().zip(item) {
            Some((items, item)) => items.iter().any(|listed| listed == item),
            None => may_mean(value, off),
        };
        if key.split('.').try_fold(&settings, |value, name| value.get(name)).is_some_and(is_off) {
            return Err(Error::Setting { key: key.clone(), origin });
        }
    }
    Ok(())
}

/// Hosts expand variables in strings and convert types, so a string can mean either.
fn may_mean(value: &Value, truth: bool) -> bool {
    match value {
        Value::String(text) if text == "1" || text.eq_ignore_ascii_case("true") => truth,
        Value::String(text) if text == "0" || text.eq_ignore_ascii_case("false") => !truth,
        Value::String(text) if !text.is_empty() => true,
        Value::Bool(flag) => *flag == truth,
        Value::Array(items) => items.is_empty() != truth,
        Value::Object(fields) => fields.get("enabled").map_or(truth, |enabled| may_mean(enabled, truth)),
        Value::Number(number) => (number.as_f64() != Some(0.0)) == truth,
        Value::String(_) | Value::Null => !truth,
    }
}
