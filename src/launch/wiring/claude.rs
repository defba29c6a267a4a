//! Claude Code takes the hook in `--settings`. Only the last such option counts, so the user's is merged in.

use std::ffi::OsStr;
use std::io::Read;

use serde_json::{Value, json};

use super::{Launching, SCRATCH, Wiring};
use crate::Result;
use crate::gate::hook::{Format, settings};
use crate::launch::switches::{SETTINGS_BYTES, parse_json};
use crate::launch::{Error, arguments, probe};

const OPTION: &str = "--settings";
const MARKER: &str = "mainframe-confirms-these-settings";
/// It refuses settings ahead of it, and hands a file that is named after it to each session that it starts.
const REMOTE_CONTROL: [&str; 5] = ["remote-control", "rc", "remote", "sync", "bridge"];

pub fn wire(wiring: &mut Wiring, launching: &Launching<'_>) -> Result<()> {
    let given =
        arguments::take(&mut wiring.arguments, &[OPTION]).pop().map(|given| read(&given)).transpose()?;
    let theirs = given.as_ref().map(Value::to_string);
    let mut merged = given.unwrap_or_default();
    merge(&mut merged, settings::hooks(Format::Claude, launching.hook).unwrap_or_default());

    let is_remote =
        wiring.arguments.first().is_some_and(|word| REMOTE_CONTROL.iter().any(|verb| word == *verb));
    // Their settings may hold secrets, which other users could read in a command line.
    let value = if theirs.is_some() || is_remote {
        wiring.file("settings.json", &merged);
        launching.folder.join("settings.json").into()
    } else {
        merged.to_string().into()
    };
    let at = usize::from(is_remote);
    wiring.arguments.splice(at..at, [OPTION.into(), value]);
    if theirs.is_some() || !launching.is_tested_version {
        confirm(wiring, launching, merged, theirs);
    }
    Ok(())
}

/// JSON, or the path of a file or a pipe that holds it.
fn read(given: &OsStr) -> Result<Value, Error> {
    let mut text = given.to_string_lossy().into_owned();
    let is_inline = text.trim_start().starts_with('{');
    let origin = if is_inline { format!("the value of `{OPTION}`") } else { format!("`{OPTION} {text}`") };
    let invalid = |problem: String| Error::Settings { origin: origin.clone(), problem };
    if !is_inline {
        text.clear();
        let read =
            std::fs::File::open(given).and_then(|file| file.take(SETTINGS_BYTES).read_to_string(&mut text));
        read.map_err(|cause| invalid(cause.to_string()))?;
    }
    match parse_json(&text).map_err(invalid)? {
        Value::Null => Ok(json!({})),
        object @ Value::Object(_) => Ok(object),
        _ => Err(invalid("it is not a JSON object".into())),
    }
}

/// Lists add up, and our single values win.
fn merge(theirs: &mut Value, ours: Value) {
    match (theirs, ours) {
        (Value::Object(theirs), Value::Object(ours)) => {
            ours.into_iter().for_each(|(key, value)| merge(theirs.entry(key).or_insert(Value::Null), value));
        }
        (Value::Array(theirs), Value::Array(ours)) => theirs.extend(ours),
        (theirs, ours) => *theirs = ours,
    }
}

/// One field of the wrong type makes Claude Code drop the whole object. A marker that it prints back shows
/// that it did not.
fn confirm(wiring: &mut Wiring, launching: &Launching<'_>, mut settings: Value, theirs: Option<String>) {
    merge(&mut settings, json!({"autoMode": {"environment": [MARKER]}}));
    wiring.file("scratch/marked.json", settings);
    let marked = launching.folder.join(SCRATCH).join("marked.json");
    wiring.confirm(
        launching,
        &["CLAUDE_CONFIG_DIR"],
        theirs.clone().unwrap_or_default(),
        move |mut command| {
            command.arg(OPTION).arg(marked).args(["auto-mode", "config"]);
            let seen = probe::ask(command, "", |line| line.contains(MARKER).then_some(()))?;
            Ok(seen.ok_or_else(|| match theirs {
                Some(_) => Error::Settings {
                    origin: format!("the value of `{OPTION}`"),
                    problem: "Claude Code would ignore all of it, and the hook with it; \
                          `claude --settings ... doctor` names the wrong field"
                        .into(),
                },
                None => Error::HookRejected {
                    host: crate::host::Host::ClaudeCode,
                    problem: format!("it ignores our `{OPTION}`"),
                },
            })?)
        },
    );
}
