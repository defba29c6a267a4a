//! opencode takes the hook as a JavaScript plugin, named in a variable that holds extra settings.

use std::borrow::Cow;

use serde_json::{Value, json};
use url::Url;

use super::{Launching, Wiring};
use crate::gate::hook::settings;
use crate::host::Host;
use crate::launch::switches::parse_json;
use crate::launch::{Error, probe};
use crate::text::shell_word;

const VARIABLE: &str = "OPENCODE_CONFIG_CONTENT";
const PLUGIN: &str = "mainframe.js";
const WITNESS: &str = "witness.js";
const MARKER: &str = "mainframe-plugin-loaded";
const HOMES: &[&str] = &["HOME", "XDG_DATA_HOME", "XDG_STATE_HOME", "XDG_CACHE_HOME", "XDG_CONFIG_HOME"];
const OFFLINE: [(&str, &str); 3] = [
    ("npm_config_offline", "true"),
    ("OPENCODE_DISABLE_MODELS_FETCH", "1"),
    ("OPENCODE_DISABLE_PROJECT_CONFIG", "1"),
];

pub fn wire(wiring: &mut Wiring, launching: &Launching<'_>) -> Result<(), Error> {
    let invalid = |problem: String| Error::Settings { origin: VARIABLE.into(), problem };
    let inherited = std::env::var_os(VARIABLE).unwrap_or_default();
    let mut config = match parse_json(&inherited.to_string_lossy()).map_err(invalid)? {
        Value::Null => serde_json::Map::new(),
        Value::Object(fields) => fields,
        _ => return Err(invalid("it is not a JSON object".into())),
    };
    let Value::Array(plugins) = config.entry("plugin").or_insert(json!([])) else {
        return Err(invalid("`plugin` is not a list".into()));
    };
    // An agent that launches another passes on its own plugin, which would judge each call a second time.
    let is_earlier_launch = |plugin: &Value| {
        let file = plugin.as_str().and_then(|url| Url::parse(url).ok()?.to_file_path().ok());
        file.is_some_and(|file| launching.folder.parent().is_some_and(|launches| file.starts_with(launches)))
    };
    plugins.retain(|plugin| !is_earlier_launch(plugin));
    plugins.push(url(launching, PLUGIN)?);
    wiring.file(PLUGIN, settings::opencode_plugin(launching.hook));
    wiring.variables.insert(VARIABLE.into(), Value::Object(config).to_string().into());
    let is_plain = matches!(shell_word(&launching.folder.to_string_lossy()), Cow::Borrowed(_));
    if launching.is_tested_version && is_plain { Ok(()) } else { confirm(wiring, launching) }
}

fn url(launching: &Launching<'_>, name: &str) -> Result<Value, Error> {
    let path = launching.folder.join(name);
    Ok(Url::from_file_path(&path).map_err(|()| Error::NotUnicode { path })?.as_str().into())
}

/// opencode passes over a plugin that it cannot load, such as one with a backslash in its path.
/// A second plugin, which imports ours from the same folder, shows that it can.
fn confirm(wiring: &mut Wiring, launching: &Launching<'_>) -> Result<(), Error> {
    let witness = format!(
        "import {{ Mainframe }} from \"./{PLUGIN}\";\n\
         export const Witness = async (host) => (console.error(\"{MARKER}\"), Mainframe(host));\n"
    );
    wiring.file(WITNESS, witness);
    let config = json!({"plugin": [url(launching, WITNESS)?]}).to_string();
    let launches = launching.folder.with_file_name("").display().to_string();
    wiring.confirm(launching, HOMES, launches.clone(), move |mut command| {
        command.env(VARIABLE, config).envs(OFFLINE).args(["debug", "config"]);
        let seen = probe::ask(command, "", |line| line.contains(MARKER).then_some(()))?;
        let problem = format!("it does not load a plugin from {launches}");
        Ok(seen.ok_or(Error::HookRejected { host: Host::Opencode, problem })?)
    });
    Ok(())
}
