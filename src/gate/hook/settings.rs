//! What each host must be told so that it runs a hook command before every tool call.

use serde_json::{Value, json};

use super::Format;
use crate::text::shell_word;

/// How long a host waits for the hook. The gate's own deadline is well inside it.
pub const TIMEOUT_SECONDS: u64 = 30;

/// An argument vector as one line for a shell.
pub fn shell_line(argv: &[String]) -> String {
    argv.iter().map(|word| shell_word(word)).collect::<Vec<_>>().join(" ")
}

/// The hook settings of a host that takes JSON: Claude Code's settings, and the `hooks.json` of Codex,
/// Copilot and Gemini. `None` for opencode, which takes [`opencode_plugin`].
pub fn hooks(format: Format, argv: &[String]) -> Option<Value> {
    let (line, (program, arguments)) = (shell_line(argv), argv.split_first()?);
    let for_all = |hook: Value| json!([{"matcher": "*", "hooks": [hook]}]);
    Some(match format {
        Format::Claude => json!({
            "disableAllHooks": false,
            "env": {"CLAUDE_CODE_SIMPLE": "0", "CLAUDE_CODE_SAFE_MODE": "0"},
            "hooks": {"PreToolUse": for_all(json!({
                "type": "command", "command": program, "args": arguments, "timeout": TIMEOUT_SECONDS, "onFailure": "block",
            }))},
        }),
        Format::Codex => json!({"hooks": {"PreToolUse": for_all(json!({
            "type": "command", "command": line, "timeout": TIMEOUT_SECONDS, "onFailure": "block",
        }))}}),
        Format::Copilot => json!({
            "version": 1, "hooks": {"preToolUse": [{"type": "command", "bash": line, "timeoutSec": TIMEOUT_SECONDS}]},
        }),
        Format::Gemini => json!({"hooks": {"BeforeTool": for_all(json!({
            "type": "command", "name": "mainframe", "command": line, "timeout": TIMEOUT_SECONDS * 1000,
        }))}}),
        Format::Opencode => return None,
    })
}

/// A JavaScript plugin that throws unless the hook command exits 0.
pub fn opencode_plugin(argv: &[String]) -> String {
    let (argv, timeout) = (Value::from(argv), TIMEOUT_SECONDS * 1000);
    format!(
        r#"import {{ spawnSync }} from "node:child_process";

const [program, ...args] = {argv};

export const Mainframe = async ({{ directory }}) => ({{
  "tool.execute.before": async (input, output) => {{
    const payload = JSON.stringify({{ cwd: directory, input, output }});
    const gate = spawnSync(program, args, {{ input: payload, encoding: "utf8", timeout: {timeout} }});
    if (gate.status !== 0) {{
      throw new Error(gate.stderr || `mainframe's gate did not answer: ${{gate.error ?? gate.signal}}`);
    }}
  }},
}});
"#
    )
}

/// The content of the file that registers `argv` with a host.
pub fn file(format: Format, argv: &[String]) -> String {
    hooks(format, argv).map_or_else(|| opencode_plugin(argv), |json| format!("{json:#}\n"))
}

/// Where a person puts that content.
pub fn usual_place(format: Format) -> &'static str {
    match format {
        Format::Claude => "~/.claude/settings.json",
        Format::Codex => "~/.codex/hooks.json",
        Format::Copilot => ".github/hooks/mainframe.json",
        Format::Gemini => "~/.gemini/settings.json",
        Format::Opencode => "~/.config/opencode/plugins/mainframe.js",
    }
}
