//! An administrator's settings outrank launch's. Each of these was seen to drop a real host's hook, or to
//! open a way around it.

use std::fs;

use crate::support::{Run, Sandbox, system};

/// The key that a refusal names, and the settings.
const CLAUDE: [(&str, &str); 6] = [
    ("disableAllHooks", r#"{"disableAllHooks": true}"#),
    ("allowManagedHooksOnly", r#"{"allowManagedHooksOnly": true}"#),
    ("strictPluginOnlyCustomization", r#"{"strictPluginOnlyCustomization": true}"#),
    ("strictPluginOnlyCustomization", r#"{"strictPluginOnlyCustomization": ["mcp", "hooks"]}"#),
    ("env.CLAUDE_CODE_SIMPLE", r#"{"env": {"CLAUDE_CODE_SIMPLE": "1"}}"#),
    ("env.CLAUDE_CODE_SAFE_MODE", r#"{"env": {"CLAUDE_CODE_SAFE_MODE": "true"}}"#),
];
const HARMLESS_JSON: &str = r#"{"disableAllHooks": false, "strictPluginOnlyCustomization": ["skills"],
    "env": {"CLAUDE_CODE_SIMPLE": "0"}, "hooksConfig": {"enabled": true}}"#;
const HARMLESS_TOML: &str = "allow_managed_hooks_only = false\n[features]\nhooks = true\napps = false\n";

#[test]
fn claudes_option_for_managed_settings_is_read_like_the_file() {
    let sandbox = Sandbox::new();
    let launch = |json| Run::of(sandbox.command("launch claude --json -- --managed-settings").arg(json));
    for (key, json) in CLAUDE {
        launch(json).refused_for("hook-disabled", &format!("`{key}` in the value of `--managed-settings`"));
    }
    launch(HARMLESS_JSON).refused("host-missing");
}

#[test]
#[ignore = "needs root"]
fn settings_under_etc_that_drop_the_hook_are_refused() {
    system::in_namespaces(|| {
        system::shell("mount -t tmpfs none /etc");
        let sandbox = Sandbox::new();
        let check = |host: &str, file: &str, cases: &[(&str, &str)]| {
            for (key, text) in cases {
                sandbox.write(file, text);
                let words = sandbox.json(&format!("launch {host}")).refused("hook-disabled");
                assert!([key, file, "administrator"].iter().all(|part| words.contains(part)), "{words}");
            }
            sandbox.write(file, if file.ends_with(".toml") { HARMLESS_TOML } else { HARMLESS_JSON });
            sandbox.json(&format!("launch {host}")).refused("host-missing");
            fs::remove_file(file).unwrap();
        };
        check("claude", "/etc/claude-code/managed-settings.json", &CLAUDE);
        check("claude", "/etc/claude-code/managed-settings.d/10-site.json", &CLAUDE);
        check("copilot", "/etc/github-copilot/managed-settings.json", &CLAUDE[1..2]);
        for file in ["/etc/gemini-cli/settings.json", "/etc/gemini-cli/system-defaults.json"] {
            check("gemini", file, &[("hooksConfig.enabled", r#"{"hooksConfig": {"enabled": false}}"#)]);
        }
        let codex = [
            ("allow_managed_hooks_only", "allow_managed_hooks_only = true"),
            ("features.hooks", "[features]\r\nhooks = false\r\n"),
            ("features.unified_exec_tty", "features.unified_exec_tty = true"),
            ("features.codex_hooks", "features.codex_hooks = false"),
            ("feature_requirements.hooks", "[feature_requirements]\nhooks = false"),
        ];
        check("codex", "/etc/codex/managed_config.toml", &codex[..3]);
        check("codex", "/etc/codex/requirements.toml", &codex);
    });
}
