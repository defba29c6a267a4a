//! opencode takes the hook as a JavaScript plugin, named in a variable that holds extra settings.

use std::borrow::Cow;

use jsonc_parser::common::Ranged;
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
    let inherited = std::env::var_os(VARIABLE).unwrap_or_default();
    let inherited = inherited.to_string_lossy();
    let (mut fields, mut plugins) =
        split(&inherited).map_err(|problem| Error::Settings { origin: VARIABLE.into(), problem })?;
    // An agent that launches another passes on its own plugin, which would judge each call a second time.
    let is_earlier_launch = |plugin: &Value| {
        let file = plugin.as_str().and_then(|url| Url::parse(url).ok()?.to_file_path().ok());
        file.is_some_and(|file| launching.folder.parent().is_some_and(|launches| file.starts_with(launches)))
    };
    plugins.retain(|plugin| !is_earlier_launch(plugin));
    plugins.push(url(launching, PLUGIN)?);
    wiring.file(PLUGIN, settings::opencode_plugin(launching.hook));
    let plugins = format!(r#""plugin":{}"#, Value::from(plugins));
    fields.push(&plugins);
    wiring.variables.insert(VARIABLE.into(), format!("{{{}}}", fields.join(",")).into());
    let is_plain = matches!(shell_word(&launching.folder.to_string_lossy()), Cow::Borrowed(_));
    if launching.is_tested_version && is_plain { Ok(()) } else { confirm(wiring, launching) }
}

/// The text of every other field, and the plugins. The fields stay as they were written, because the order
/// of opencode's permission rules decides which one wins.
fn split(config: &str) -> Result<(Vec<&str>, Vec<Value>), String> {
    let config = config.trim_start_matches('\u{feff}');
    let tree = jsonc_parser::parse_to_ast(config, &Default::default(), &Default::default());
    let Some(tree) = tree.map_err(|error| error.to_string())?.value else { return Ok(Default::default()) };
    let (mut fields, mut plugins) = (Vec::new(), Vec::new());
    for field in &tree.as_object().ok_or("it is not a JSON object")?.properties {
        if field.name.as_str() != "plugin" {
            fields.push(field.text(config));
        } else if let Value::Array(listed) = parse_json(field.value.text(config))? {
            plugins = listed;
        } else {
            return Err("`plugin` is not a list".into());
        }
    }
    Ok((fields, plugins))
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
