//! What a user of each host has before mainframe: settings that lead to the model, a login and a hook.

use serde_json::json;

use crate::support::{Sandbox, words};

/// The model sees this in a header only if the user's stored login or key was used.
pub const KEY: &str = "the-users-own-key";
/// The user's own hook makes this file in the temp folder.
pub const HOOK_MARK: &str = "tmp/own-hook-ran";

/// The user's files that hold all this, from the home folder.
pub fn files(host: &str) -> &'static [&'static str] {
    match host {
        "claude-code" => &[".claude/settings.json"],
        "codex" => &[".codex/config.toml"],
        "copilot" => &[".copilot/hooks/own.json"],
        "gemini" => &[".gemini/settings.json", ".gemini/.env"],
        _ => &[".config/opencode/opencode.json", ".config/opencode/plugins/own.js"],
    }
}

pub fn headless(host: &str) -> Vec<&'static str> {
    words(match host {
        "claude-code" => "-p go --permission-mode bypassPermissions",
        "codex" => "exec -s danger-full-access go",
        "copilot" => "-p go --allow-all",
        "gemini" => "-m gemini-2.5-flash -p go --approval-mode yolo",
        _ => "run go",
    })
}

pub fn configure(host: &str, sandbox: &mut Sandbox, url: &str) {
    let marked = sandbox.root.join(HOOK_MARK).display().to_string();
    let mark = format!("touch {marked}");
    let hook = json!([{"matcher": "*", "hooks": [{"type": "command", "command": mark}]}]);
    let project = sandbox.cwd.to_str().unwrap().to_owned();
    let (variables, contents) = match host {
        "claude-code" => {
            let state = json!({"hasCompletedOnboarding": true, "projects": {project: {"hasTrustDialogAccepted": true}}});
            sandbox.write(sandbox.home.join(".claude.json"), state.to_string());
            let settings = json!({
                "env": {"ANTHROPIC_BASE_URL": url, "ANTHROPIC_AUTH_TOKEN": KEY},
                "hooks": {"PreToolUse": hook},
                "skipDangerousModePermissionPrompt": true,
            });
            ("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1".into(), vec![settings.to_string()])
        }
        "codex" => {
            // Codex runs a hook of the user's only once they have vouched for it.
            let identity = json!({"event_name": "pre_tool_use", "matcher": "*", "hooks": [
                {"async": false, "command": mark, "timeout": 30, "type": "command"},
            ]});
            let hash = hex::encode(<sha2::Sha256 as sha2::Digest>::digest(identity.to_string()));
            let key = json!(format!("{}/.codex/config.toml:pre_tool_use:0:0", sandbox.home.display()));
            let config = format!(
                "model = 'gpt-5.5'\nmodel_provider = 'mock'\n\
                 [model_providers.mock]\nname = 'mock'\nbase_url = '{url}/v1'\nenv_key = 'MOCK_KEY'\nwire_api = 'responses'\n\
                 [features]\nplugins = false\napps = false\n\
                 [projects.{}]\ntrust_level = 'trusted'\n\
                 [[hooks.PreToolUse]]\nmatcher = '*'\nhooks = [{{ type = 'command', command = '{mark}', timeout = 30 }}]\n\
                 [hooks.state.{key}]\ntrusted_hash = 'sha256:{hash}'\n",
                json!(project)
            );
            (format!("MOCK_KEY={KEY}"), vec![config])
        }
        "copilot" => {
            let state = json!({"trustedFolders": [project]});
            sandbox.write(sandbox.home.join(".copilot/config.json"), state.to_string());
            let hooks = json!({"version": 1, "hooks": {"preToolUse": [{"type": "command", "bash": mark}]}});
            let provider = format!("COPILOT_PROVIDER_BASE_URL={url}/v1 COPILOT_PROVIDER_API_KEY={KEY}");
            (format!("COPILOT_OFFLINE=true COPILOT_MODEL=mock {provider}"), vec![hooks.to_string()])
        }
        "gemini" => {
            let settings = json!({
                "security": {"auth": {"selectedType": "gemini-api-key"}},
                "privacy": {"usageStatisticsEnabled": false},
                "hooks": {"BeforeTool": hook},
            });
            let variables = format!(
                "GOOGLE_GEMINI_BASE_URL={url} GEMINI_CLI_TRUST_WORKSPACE=true npm_config_registry={url}"
            );
            (variables, vec![format!("// mine\n{settings:#}"), format!("GEMINI_API_KEY={KEY}\n")])
        }
        _ => {
            let options = json!({"baseURL": format!("{url}/v1"), "apiKey": KEY});
            let config = json!({"$schema": "unused", "model": "mock/m", "permission": "allow", "provider": {
                "mock": {"npm": "@ai-sdk/openai-compatible", "options": options, "models": {"m": {}}},
            }});
            let plugin = format!(
                "import {{ writeFileSync }} from 'node:fs';\nexport const Own = async () => ({{\n\
                 'tool.execute.before': async () => writeFileSync('{marked}', ''),\n}});\n"
            );
            (
                "OPENCODE_DISABLE_MODELS_FETCH=1 npm_config_offline=true".into(),
                vec![config.to_string(), plugin],
            )
        }
    };
    for (name, value) in words(&variables).into_iter().filter_map(|pair| pair.split_once('=')) {
        sandbox.env.insert(name.into(), value.into());
    }
    for (file, content) in files(host).iter().zip(contents) {
        sandbox.write(sandbox.home.join(file), content);
    }
}
