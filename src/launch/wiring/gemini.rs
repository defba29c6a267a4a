//! Gemini CLI takes the hook as an extension, which a script that Node runs first adds to the user's own.
//!
//! Pointing `GEMINI_CLI_HOME` at a folder of links would also work, but Gemini replaces linked files when it
//! saves them: changed settings, a login or a logout would never reach the user's folder.

use serde_json::json;

use super::{Launching, Wiring};
use crate::gate::hook::{Format, settings};
use crate::host::Host;
use crate::launch::{Error, arguments, probe};

pub fn wire(wiring: &mut Wiring, launching: &Launching<'_>) {
    // Settings disable hooks and extensions by name, and none can know this one.
    let name = format!("mainframe-{}", launching.id);
    let mut hooks = settings::hooks(Format::Gemini, launching.hook).unwrap_or_default();
    hooks["hooks"]["BeforeTool"][0]["hooks"][0]["name"] = name.as_str().into();
    wiring.file("extension/gemini-extension.json", json!({"name": name, "version": "1.0.0"}));
    wiring.file("extension/hooks/hooks.json", hooks);
    wiring.file("preload.cjs", include_str!("../../../manifests/launch/gemini-preload.cjs"));
    wiring.node_arguments = vec!["--require".into(), launching.folder.join("preload.cjs").into()];

    let chosen = arguments::take(&mut wiring.arguments, &["-e", "--e", "--extensions"]);
    if !chosen.is_empty() {
        let chosen = chosen.into_iter().filter(|names| !names.eq_ignore_ascii_case("none"));
        wiring.prepend(chosen.chain([name.as_str().into()]).flat_map(|names| ["-e".into(), names]));
    }
    if !launching.is_tested_version {
        wiring.confirm(launching, &["GEMINI_CLI_HOME"], String::new(), move |mut command| {
            command.args(["extensions", "list"]);
            let seen = probe::ask(command, "", |line| line.contains(&format!("{name} (")).then_some(()))?;
            let problem = "it does not list our extension".into();
            Ok(seen.ok_or(Error::HookRejected { host: Host::Gemini, problem })?)
        });
    }
}
