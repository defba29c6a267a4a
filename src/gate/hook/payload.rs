//! Reads the five hosts' payloads. They are told apart by shape, since Copilot can also speak Claude's.

use std::path::Path;

use serde_json::Value;

use super::Format;
use crate::gate::edits::{self, Edit, Replacement};
use crate::gate::{Action, Request};

const SHELL_TOOLS: [&str; 8] =
    ["bash", "monitor", "shell", "run_shell_command", "exec_command", "shell_command", "local_shell", "sh"];
const EDIT_TOOLS: [&str; 9] = [
    "write",
    "create",
    "write_file",
    "edit",
    "multiedit",
    "replace",
    "notebookedit",
    "str_replace",
    "str_replace_editor",
];

fn text<'a>(object: &'a Value, keys: &[&str]) -> Option<&'a str> {
    keys.iter().find_map(|key| object.get(key)?.as_str())
}

/// The format, as far as it shows, and the call or what is wrong with it.
pub fn read(bytes: &[u8]) -> (Option<Format>, Result<Request, String>) {
    let mut payload: Value =
        match serde_json::from_slice(bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes)) {
            Ok(payload) => payload,
            Err(cause) => return (None, Err(format!("it is not JSON: {cause}"))),
        };
    let (format, tool, input) = match () {
        () if payload.get("toolName").is_some() => (Format::Copilot, "/toolName", "/toolArgs"),
        () if payload.pointer("/input/tool").is_some() => (Format::Opencode, "/input/tool", "/output/args"),
        () if payload["hook_event_name"] == "BeforeTool" => (Format::Gemini, "/tool_name", "/tool_input"),
        () if payload.get("turn_id").is_some() => (Format::Codex, "/tool_name", "/tool_input"),
        () if payload.get("timestamp").is_some() => (Format::Copilot, "/tool_name", "/tool_input"),
        () => (Format::Claude, "/tool_name", "/tool_input"),
    };
    let input = payload.pointer_mut(input).map(Value::take).unwrap_or_default();
    // Copilot may send the arguments as JSON inside a string.
    let input = input
        .as_str()
        .and_then(|inner| serde_json::from_str(inner).ok())
        .filter(Value::is_object)
        .unwrap_or(input);
    (Some(format), request(&payload, payload.pointer(tool), &input))
}

fn request(payload: &Value, tool: Option<&Value>, input: &Value) -> Result<Request, String> {
    let tool = tool.and_then(Value::as_str).ok_or("it names no tool")?;
    let cwd = text(payload, &["cwd"])
        .map(Path::new)
        .filter(|cwd| cwd.is_absolute())
        .ok_or("it has no absolute `cwd`")?;
    let name = tool.to_ascii_lowercase();
    let action = match name.as_str() {
        name if SHELL_TOOLS.contains(&name) => command(input).ok_or("its shell tool has no command")?,
        name if EDIT_TOOLS.contains(&name) => {
            Action::Edits(edit(input).ok_or("its edit tool names no file")?)
        }
        "apply_patch" | "patch" => {
            let patch = input.as_str().or_else(|| text(input, &["command", "patchText", "patch", "input"]));
            Action::Edits(edits::from_patch(patch.ok_or("its patch tool has no patch")?))
        }
        _ => Action::Edits(Vec::new()),
    };
    let folder =
        text(input, &["dir_path", "workdir", "directory"]).filter(|_| SHELL_TOOLS.contains(&name.as_str()));
    Ok(Request { tool: tool.into(), cwd: folder.map_or(cwd.into(), |folder| cwd.join(folder)), action })
}

fn command(input: &Value) -> Option<Action> {
    match input.get("command").or_else(|| input.get("cmd"))? {
        Value::String(line) => Some(Action::Shell(line.clone())),
        Value::Array(words) => {
            words.iter().map(|word| word.as_str().map(String::from)).collect::<Option<_>>().map(Action::Argv)
        }
        _ => None,
    }
}

fn edit(input: &Value) -> Option<Vec<Edit>> {
    let path = text(input, &["file_path", "filePath", "path", "notebook_path"])?.into();
    if input["command"] == "view" {
        return Some(Vec::new());
    }
    if let Some(content) = text(input, &["content", "file_text"]) {
        return Some(vec![Edit::Write { path, content: content.into() }]);
    }
    let replacement = |edit: &Value| {
        let (old, new) = (
            text(edit, &["old_string", "old_str", "oldString"])?,
            text(edit, &["new_string", "new_str", "newString"])?,
        );
        Some(Replacement { old: old.into(), new: new.into() })
    };
    let listed = input["edits"].as_array().map_or(std::slice::from_ref(input), Vec::as_slice);
    Some(vec![Edit::Update {
        path,
        replacements: listed.iter().map(replacement).collect::<Option<_>>().unwrap_or_default(),
    }])
}
