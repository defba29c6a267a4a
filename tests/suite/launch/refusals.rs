//! What keeps a host from starting. Each refusal names its cause.

use std::fs;

use super::stand_in::{self, launch};
use crate::support::sandbox::tamper;
use crate::support::{Run, Sandbox, words};

/// With nothing installed, `host-missing` shows that a launch got past these checks.
fn refusal(sandbox: &Sandbox, host: &str, arguments: &[&str]) -> Run {
    Run::of(sandbox.command(&format!("launch {host} --json --")).args(arguments))
}

#[test]
fn arguments_that_drop_the_hook_are_refused() {
    let sandbox = Sandbox::new();
    let cases: &[(&str, &[&str])] = &[
        ("claude", &["--bare"]),
        ("claude", &["--safe-mode"]),
        ("codex", &["--disable", "hooks"]),
        ("codex", &["--disable=codex_hooks"]),
        ("codex", &["--enable", "unified_exec_tty"]),
        ("codex", &["-c", "hooks.PreToolUse=[]"]),
        ("codex", &["-chooks={}"]),
        ("codex", &["-c=hooks.state={}"]),
        ("codex", &["--config", " features.\"hooks\" = false"]),
        ("codex", &["--config=features={apps=true, hooks=false}"]),
        ("codex", &["--remote", "unix://"]),
        ("claude", &["self-hosted-runner"]),
        ("copilot", &["--prefer-version"]),
        ("gemini", &["--sandbox"]),
        ("gemini", &["-ys"]),
        ("gemini", &["-ye"]),
        ("gemini", &["-sp"]),
        ("gemini", &["-ydsi"]),
        ("gemini", &["--s=true"]),
        ("opencode", &["--pure"]),
        ("opencode", &["--pure=true"]),
    ];
    for (host, arguments) in cases {
        for before in [&[][..], &["run", "go"]] {
            refusal(&sandbox, host, &[before, arguments].concat())
                .refused_for("hook-disabled", &arguments.join(" "));
        }
    }
    // Here `--` is the option's value, so Claude Code would take what follows in place of our settings.
    for option in ["--settings", "--managed-settings={}"] {
        refusal(&sandbox, "claude", &["--append-system-prompt", "--", option, "{}"])
            .refused_for("hook-disabled", option);
    }
}

#[test]
fn an_updater_is_refused_also_after_options() {
    let sandbox = Sandbox::new();
    for (host, line) in [
        ("claude", "update"),
        ("codex", "update"),
        ("codex", "-c model=x --search update"),
        ("copilot", "update"),
        ("copilot", "--no-color --log-level debug update"),
        ("opencode", "upgrade"),
        ("opencode", "--print-logs --log-level=INFO uninstall"),
    ] {
        refusal(&sandbox, host, &words(line)).refused_for("host-updater", "mainframe host update");
    }
}

#[test]
fn arguments_that_only_look_alike_are_not() {
    let sandbox = Sandbox::new();
    let cases: &[(&str, &[&str])] = &[
        ("claude", &["-p", "explain --bare"]),
        ("claude", &["-p", "update"]),
        ("codex", &["-c", "model='hooks'", "--disable", "apps", "hooks"]),
        ("codex", &["mcp", "add", "server", "tool", "--disable", "hooks"]),
        ("gemini", &["mcp", "add", "-s", "user", "name", "tool"]),
        ("opencode", &["run", "upgrade"]),
        ("opencode", &["--prompt", "upgrade"]),
        ("copilot", &["-p", "update"]),
        ("codex", &["--", "update"]),
        ("claude", &["mcp", "add", "name", "--", "tool", "--settings", "x"]),
        ("gemini", &["-yp", "- fix these tests", "-s=false"]),
    ];
    for (host, arguments) in cases {
        refusal(&sandbox, host, arguments).refused("host-missing");
    }
}

#[test]
fn settings_that_drop_the_hook_are_refused_however_they_were_saved() {
    let (all_off, gemini_off) = (r#""disableAllHooks": true"#, r#""hooksConfig": {"enabled": false}"#);
    let cases = [
        ("copilot", "p/.github/copilot/settings.json", all_off, "disableAllHooks"),
        ("copilot", "p/.github/copilot/settings.local.json", all_off, "disableAllHooks"),
        ("copilot", "p/.claude/settings.json", all_off, "disableAllHooks"),
        ("copilot", "p/inner/.claude/settings.local.json", all_off, "disableAllHooks"),
        ("copilot", "my homé/.copilot/settings.json", all_off, "disableAllHooks"),
        ("gemini", "p/inner/.gemini/settings.json", gemini_off, "hooksConfig.enabled"),
        (
            "gemini",
            "my homé/.gemini/settings.json",
            r#""hooksConfig": {"enabled": "$OFF"}"#,
            "hooksConfig.enabled",
        ),
        (
            "gemini",
            "p/.gemini/settings.json",
            r#""security": {"allowedExtensions": ["a"]}"#,
            "allowedExtensions",
        ),
        ("gemini", "p/.gemini/settings.json", r#""tools": {"sandbox": "docker"}"#, "tools.sandbox"),
    ];
    let mut sandbox = Sandbox::new();
    sandbox.cwd = sandbox.project("p").join("inner");
    fs::create_dir(&sandbox.cwd).unwrap();
    for (host, file, setting, key) in cases {
        let path = sandbox.root.join(file);
        for text in
            [format!("{{{setting}}}"), format!("\u{feff}// mine\r\n{{\r\n/* off */ {setting},\r\n}}\r\n")]
        {
            sandbox.write(&path, text);
            let words = refusal(&sandbox, host, &[]).refused("hook-disabled");
            assert!(words.contains(key) && words.contains(file), "{words}");
        }
        sandbox.write(&path, format!("{{{setting}"));
        refusal(&sandbox, host, &[]).refused_for("host-settings-invalid", file);
        for harmless in ["", "{ broken", r#"{"disableAllHooks": false, "hooksConfig": {"enabled": true}}"#] {
            sandbox.write(&path, harmless);
            refusal(&sandbox, host, &[]).refused("host-missing");
        }
    }
    sandbox.write(sandbox.root.join("other/.claude/settings.json"), format!("{{{all_off}}}"));
    refusal(&sandbox, "copilot", &["-C", "../../other"]).refused_for("hook-disabled", "other/.claude");
}

#[test]
fn geminis_own_sandbox_is_refused_in_the_environment_and_in_env_files() {
    let mut sandbox = Sandbox::new();
    sandbox.cwd = sandbox.project("above/project");
    for file in ["above/project/.gemini/.env", "above/.env", "my homé/.gemini/.env"] {
        sandbox.write(sandbox.root.join(file), "A=1\r\nexport GEMINI_SANDBOX = 'docker' # on\r\n");
        refusal(&sandbox, "gemini", &[]).refused_for("hook-disabled", file);
        sandbox.write(sandbox.root.join(file), "# GEMINI_SANDBOX=docker\nGEMINI_SANDBOX=\"0\"\n");
        refusal(&sandbox, "gemini", &[]).refused("host-missing");
    }
    sandbox.env.insert("GEMINI_SANDBOX".into(), "podman".into());
    refusal(&sandbox, "gemini", &[]).refused_for("hook-disabled", "GEMINI_SANDBOX");
}

#[test]
fn a_corrupt_host_never_starts_and_never_falls_back() {
    let mut sandbox = stand_in::with("copilot");
    let (program, on_path) = (sandbox.payload("copilot").join("copilot"), sandbox.root.join("bin/copilot"));
    stand_in::put_on_path(&mut sandbox, on_path, stand_in::script("1.0.102"));
    tamper(&program, || fs::write(&program, stand_in::script("1.0.103")).unwrap());
    for runtime in ["managed", "auto"] {
        let run =
            Run::of(&mut launch(&sandbox, &format!("copilot --json --runtime {runtime}"), "echo started"));
        let words = run.refused("corrupt");
        assert!(words.contains("changed: payload/copilot") && words.contains("--repair"), "{words}");
    }
}

#[test]
fn an_old_host_and_a_broken_policy_are_refused() {
    let sandbox = stand_in::with("codex");
    sandbox.write(".mainframe/policy.toml", "\ntreshold = 'high'");
    sandbox.json("launch codex").refused_for("policy-invalid", "line 2");
    sandbox.write(".mainframe/policy.toml", "");
    stand_in::install(&sandbox, sandbox.user_lock(), "codex", "0.1.0");
    sandbox.json("launch codex").refused_for("host-too-old", "mainframe host update codex");
}

#[test]
fn codex_must_be_told_to_leave_the_sandboxing_to_us() {
    let sandbox = Sandbox::new();
    for arguments in ["", "exec go", "-s workspace-write"] {
        let run = sandbox.run(&format!("launch codex --json --sandbox -- {arguments}"));
        run.refused_for("sandbox-conflict", "--sandbox -- -s danger-full-access");
    }
    for arguments in ["exec --sandbox=danger-full-access go", "--yolo", "login"] {
        sandbox.run(&format!("launch codex --json --sandbox -- {arguments}")).refused("host-missing");
    }
}

#[test]
fn a_sandbox_around_the_home_folder_is_refused() {
    let mut sandbox = stand_in::with("opencode");
    sandbox.cwd = sandbox.home.clone();
    sandbox.json("launch opencode --sandbox").refused("workspace-unsafe");
}

#[test]
fn a_link_that_one_sandboxed_agent_plants_opens_nothing_to_the_next() {
    let sandbox = stand_in::with("opencode");
    sandbox.write(sandbox.home.join("documents/letter"), "mine");
    let plant = r#"cd "$HOME/.cache" && rmdir opencode && ln -s ../documents opencode"#;
    Run::of(&mut launch(&sandbox, "opencode --sandbox", plant)).ok();
    let next =
        Run::of(&mut launch(&sandbox, "opencode --sandbox --json", r#"echo x > "$HOME/documents/letter""#));
    assert_eq!(fs::read_to_string(sandbox.home.join("documents/letter")).unwrap(), "mine");
    next.refused_for("workspace-unsafe", ".cache/opencode");
}
