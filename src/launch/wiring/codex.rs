//! Codex takes the hook as `-c` settings, and runs it only if a second setting vouches for its hash.

use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::{Launching, Wiring};
use crate::gate::hook::settings::{TIMEOUT_SECONDS, shell_line};
use crate::host::Host;
use crate::launch::manifest::Manifest;
use crate::launch::{Error, arguments, probe};

const HOOK_KEY: &str = "/<session-flags>/config.toml:pre_tool_use:0:0";
const QUESTIONS: &str = r#"{"id":1,"method":"initialize","params":{"clientInfo":{"name":"mainframe","version":"1"}}}
{"method":"initialized"}
{"id":2,"method":"hooks/list","params":{}}
"#;

pub fn wire(wiring: &mut Wiring, manifest: &Manifest, launching: &Launching<'_>) {
    let line = shell_line(launching.hook);
    // Codex hashes compact JSON with sorted keys, which is what this gives.
    let identity = json!({"event_name": "pre_tool_use", "hooks": [{
        "async": false, "command": line, "onFailure": "block", "timeout": TIMEOUT_SECONDS, "type": "command",
    }], "matcher": "*"});
    let hash = hex::encode(Sha256::digest(identity.to_string()));
    let command = Value::from(line).to_string().replace('\x7f', r"\u007f");
    let hook = format!(r#"{{type="command",command={command},timeout={TIMEOUT_SECONDS},onFailure="block"}}"#);
    let ours = [
        "-c".into(),
        format!(r#"hooks.PreToolUse=[{{matcher="*",hooks=[{hook}]}}]"#),
        "-c".into(),
        format!(r#"hooks.state={{"{HOOK_KEY}"={{enabled=true,trusted_hash="sha256:{hash}"}}}}"#),
    ];
    // Given after a subcommand, each of these would replace all of its kind before it, ours included.
    for names in [&["-c", "--config"][..], &["--enable"], &["--disable"]] {
        let values = arguments::take(&mut wiring.arguments, names);
        wiring.prepend(values.into_iter().flat_map(|value| [names[0].into(), value]));
    }
    wiring.prepend(ours.clone());

    let common = manifest.arguments.clone();
    wiring.confirm(launching, &["CODEX_HOME"], String::new(), move |mut command| {
        command.args(common).args(ours).args(["-c", "features.plugins=false", "app-server"]);
        let reply = |line: &str| serde_json::from_str(line).ok().filter(|reply: &Value| reply["id"] == 2);
        let reply = probe::ask(command, QUESTIONS, reply)?.unwrap_or_default();
        let hooks = reply["result"]["data"][0]["hooks"].as_array().into_iter().flatten();
        let problem = match hooks.into_iter().find(|hook| hook["key"] == HOOK_KEY) {
            Some(hook) if hook["enabled"] == true && hook["trustStatus"] == "trusted" => return Ok(()),
            Some(hook) => format!("it has enabled = {} and trust {}", hook["enabled"], hook["trustStatus"]),
            None => "it does not list it".into(),
        };
        Err(Error::HookRejected { host: Host::Codex, problem }.into())
    });
}
