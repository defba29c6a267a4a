//! Reads a host's arguments just far enough to find what matters to the hook.

use std::ffi::{OsStr, OsString};
use std::ops::Range;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use super::Error;
use super::manifest::Manifest;
use crate::gate::wildcard;
use crate::host::Host;

/// An option with its value, and the arguments that spell it.
pub struct Valued<'a> {
    pub at: Range<usize>,
    pub value: &'a OsStr,
}

/// The arguments before a `--`.
pub fn options(arguments: &[OsString]) -> &[OsString] {
    arguments.split(|word| word == "--").next().unwrap_or_default()
}

/// Finds `--name value`, `--name=value`, `-n value`, `-n=value` and `-nvalue`.
pub fn values<'a>(arguments: &'a [OsString], names: &[impl AsRef<str>]) -> Vec<Valued<'a>> {
    let (words, mut found, mut index) = (options(arguments), Vec::new(), 0);
    while let Some(word) = words.get(index) {
        let spelled = |name: &str| {
            let (value, length) = match word.as_bytes().strip_prefix(name.as_bytes())? {
                [] => (words.get(index + 1)?.as_bytes(), 2),
                [b'=', value @ ..] => (value, 1),
                value if !name.starts_with("--") => (value, 1),
                _ => return None,
            };
            Some(Valued { at: index..index + length, value: OsStr::from_bytes(value) })
        };
        let valued = names.iter().find_map(|name| spelled(name.as_ref()));
        index = valued.as_ref().map_or(index + 1, |valued| valued.at.end);
        found.extend(valued);
    }
    found
}

/// Removes those options, and returns their values.
pub fn take(arguments: &mut Vec<OsString>, names: &[&str]) -> Vec<OsString> {
    let (places, taken): (Vec<_>, _) =
        values(arguments, names).into_iter().map(|Valued { at, value }| (at, value.to_owned())).unzip();
    places.into_iter().rev().for_each(|at| drop(arguments.drain(at)));
    taken
}

fn any_matches(patterns: &[String], text: &str) -> bool {
    patterns.iter().any(|pattern| wildcard::matches(pattern, text))
}

pub fn find<'a>(arguments: &'a [OsString], patterns: &[String]) -> Option<&'a str> {
    arguments.iter().filter_map(|word| word.to_str()).find(|word| any_matches(patterns, word))
}

/// Whether the arguments start a subcommand that gets no hook.
pub fn is_unwired(manifest: &Manifest, arguments: &[OsString]) -> bool {
    arguments.get(..1).is_some_and(|first| find(first, &manifest.unwired).is_some())
}

/// The first argument that is neither an option nor the value of one.
fn first_word<'a>(manifest: &Manifest, arguments: &'a [OsString]) -> Option<&'a OsStr> {
    let mut words = options(arguments).iter();
    loop {
        let word = words.next()?;
        if !word.as_bytes().starts_with(b"-") {
            return Some(word);
        }
        if manifest.valued.as_ref()?.iter().any(|name| word == name.as_str()) {
            words.next();
        }
    }
}

fn subcommand<'a>(manifest: &Manifest, arguments: &'a [OsString], names: &[String]) -> Option<&'a str> {
    first_word(manifest, arguments)?.to_str().filter(|word| any_matches(names, word))
}

/// The subcommand or option with which another process runs the tools.
pub fn elsewhere<'a>(manifest: &Manifest, arguments: &'a [OsString]) -> Option<&'a str> {
    let mut words = options(arguments).iter().filter_map(|word| word.to_str());
    subcommand(manifest, arguments, &manifest.elsewhere)
        .or_else(|| words.find(|word| word.starts_with('-') && any_matches(&manifest.elsewhere, word)))
}

/// What follows a `--` that may be the value of the option before it, and so not the end of the options.
fn in_doubt(arguments: &[OsString]) -> &[OsString] {
    let may_take_value =
        |word: &OsString| word.as_bytes().starts_with(b"-") && !word.as_bytes().contains(&b'=');
    let before = options(arguments);
    arguments
        .get(before.len() + 1..)
        .filter(|_| before.last().is_some_and(may_take_value))
        .unwrap_or_default()
}

/// Refuses what would drop the hook or change the installation.
pub fn check(host: Host, manifest: &Manifest, arguments: &[OsString]) -> Result<(), Error> {
    if let Some(command) = subcommand(manifest, arguments, &manifest.updaters) {
        return Err(Error::Updater { host, command: command.into() });
    }
    // A `--` may be an option's value, and a host may look for a flag without parsing at all.
    let refused = find(arguments, &manifest.refused);
    if let Some(argument) = refused.or_else(|| find(in_doubt(arguments), &manifest.refused_in_doubt)) {
        return Err(Error::Argument { argument: argument.into() });
    }
    for rule in &manifest.refused_values {
        for Valued { at, value } in values(arguments, &rule.options) {
            let bare = value.to_string_lossy().replace(|c: char| c.is_whitespace() || "\"'".contains(c), "");
            if any_matches(&rule.values, &bare) {
                let argument = arguments[at].join(OsStr::new(" ")).to_string_lossy().into();
                return Err(Error::Argument { argument });
            }
        }
    }
    Ok(())
}

/// The folder that the agent will work in, when the host starts in `cwd`.
pub fn working_folder(manifest: &Manifest, arguments: &[OsString], cwd: &Path) -> PathBuf {
    let may_be_folder = |names: &Vec<String>| subcommand(manifest, arguments, names).is_none();
    let first = first_word(manifest, arguments)
        .filter(|_| manifest.folder_unless.as_ref().is_some_and(may_be_folder));
    let named = values(arguments, &manifest.folder_options).pop().map(|valued| valued.value).or(first);
    let named = named.and_then(|folder| cwd.join(folder).canonicalize().ok());
    named.filter(|folder| folder.is_dir()).unwrap_or_else(|| cwd.into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_of_an_option_is_taken_and_nothing_else() {
        let mut random = fastrand::Rng::with_seed(9);
        for _ in 0..500 {
            let (mut line, mut kept, mut wanted) = (Vec::new(), Vec::new(), Vec::<OsString>::new());
            for _ in 0..random.usize(..8) {
                let value = *random.choice(&["a=b", "x y", "-c", "é"]).unwrap();
                let spelling = match random.usize(..7) {
                    0 => vec!["-c".into(), value.into()],
                    1 => vec!["--config".into(), value.into()],
                    2 => vec![format!("--config={value}")],
                    3 => vec![format!("-c{value}")],
                    other => {
                        let word = ["--configure", "exec", "-x"][other - 4].to_owned();
                        line.push(word.clone());
                        kept.push(word);
                        continue;
                    }
                };
                line.extend(spelling);
                wanted.push(value.into());
            }
            let finish = |words: Vec<String>| -> Vec<OsString> {
                words.into_iter().chain(["--", "-c", "prompt"].map(String::from)).map(Into::into).collect()
            };
            let mut line = finish(line);
            assert_eq!(take(&mut line, &["-c", "--config"]), wanted);
            assert_eq!(line, finish(kept));
        }
    }
}
