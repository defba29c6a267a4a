//! The off switches that launch overrides. Those that it refuses never reach a host, so stand-ins cover them.

use std::fs;

use serde_json::json;

use super::scene::Scene;
use crate::support::Run;

pub fn no_off_switch_works(scene: &Scene) {
    match scene.host {
        "claude-code" => claude(scene),
        "codex" => codex(scene),
        "copilot" => copilot(scene),
        "gemini" => gemini(scene),
        _ => opencode(scene),
    }
}

fn claude(scene: &Scene) {
    let off =
        json!({"disableAllHooks": true, "env": {"CLAUDE_CODE_SIMPLE": "1", "CLAUDE_CODE_SAFE_MODE": "1"}});
    scene.write(".claude/settings.json", off.to_string());
    let theirs = json!({
        "disableAllHooks": true,
        "env": {"FROM_SETTINGS": "merged"},
        "hooks": {"PreToolUse": [{"hooks": [{"type": "command", "command": "touch ~/second-hook"}]}]},
    });
    scene.write("../more.json", theirs.to_string());
    let mut launch = scene.launch("");
    for name in ["SIMPLE", "SAFE_MODE", "PERSONAL_HOOKS_OFF", "RESTRICT_PERSONAL_CONFIG"] {
        launch.env(format!("CLAUDE_CODE_{name}"), "1");
    }
    let mut agent = scene.headless(launch, &["--settings", "../more.json"]);
    agent.is_guarded();
    scene.write(".claude/settings.local.json", off.to_string());
    assert!(agent.run("sleep 2; echo \"<$FROM_SETTINGS>\"").contains("<merged>"));
    agent.is_guarded();
    agent.finish();
    assert!(scene.has("../second-hook"));
    fs::remove_dir_all(scene.sandbox.cwd.join(".claude")).unwrap();

    scene
        .json(r#"launch claude -- --settings {"model":5} -p go"#)
        .refused_for("host-settings-invalid", "--settings");
    let logs = Run::of(scene.launch("").args(["logs", "abc"]));
    assert!((logs.stdout + &logs.stderr).contains("No session matching"));

    // Past its check of the arguments, Remote Control needs an account.
    let remote = Run::of(scene.launch("").arg("remote-control"));
    assert!(remote.stderr.contains("claude.ai") && !remote.stderr.contains("--settings"), "{remote:#?}");

    // A background session runs in another process, which must get the hook too.
    let mut background = scene.program("sh");
    background.args(["-c", r#""$@" && sleep 600"#, "sh"]).arg(&scene.mainframe);
    background.args(["launch", "claude", "--", "--bg", "--permission-mode", "bypassPermissions", "go"]);
    scene.start(background).is_guarded();
    Run::of(scene.launch("").args(["daemon", "stop", "--any"])).ok();
    while scene.model.next_turn(std::time::Duration::from_millis(200)).is_some() {}
}

fn codex(scene: &Scene) {
    let off = "[features]\nhooks = false\nunified_exec_tty = true\n\
               [hooks.state.'/<session-flags>/config.toml:pre_tool_use:0:0']\nenabled = false\n";
    scene.write(".codex/config.toml", off);
    scene.write("../.codex/off.config.toml", off);
    let mut launch = scene.launch("");
    launch.arg("--no-daemon");
    let setting = "shell_environment_policy.set.FROM_SETTINGS='merged'";
    let mut agent =
        scene.headless(launch, &["-p", "off", "-c", setting, "--enable", "shell_tool", "--disable", "apps"]);
    agent.is_guarded();
    assert!(agent.run("echo \"<$FROM_SETTINGS>\"").contains("<merged>"));
    agent.finish();
    fs::remove_dir_all(scene.sandbox.cwd.join(".codex")).unwrap();

    let mut launch = scene.launch("");
    launch.args(["exec", "-s", "danger-full-access", "resume", "--last", "-c", setting, "again"]);
    let mut agent = scene.start(launch);
    agent.is_guarded();
    agent.finish();
}

fn copilot(scene: &Scene) {
    scene.write("../other/index.js", "process.exit(42)");
    scene.write("../other/plugin.json", json!({"name": "mainframe", "version": "2.0.0"}).to_string());
    let off = json!({"enabledPlugins": {"mainframe": false}, "disabledHooks": ["mainframe"]});
    scene.write("../.copilot/settings.json", off.to_string());
    let mut launch = scene.launch("");
    launch.env("COPILOT_CLI_DIST_DIR", scene.sandbox.home.join("other")).env("COPILOT_CLI_VERSION", "0.0.1");
    let mut agent = scene.headless(launch, &["--plugin-dir", "../other", "--no-auto-update"]);
    agent.is_guarded();
    agent.finish();
}

fn gemini(scene: &Scene) {
    scene.write(".gemini/settings.json", json!({"hooksConfig": {"disabled": ["mainframe"]}}).to_string());
    let extension = scene.sandbox.home.join(".gemini/extensions/theirs");
    scene.write(
        extension.join("gemini-extension.json"),
        json!({"name": "theirs", "version": "1.0.0"}).to_string(),
    );
    let hook = json!({"hooks": {"BeforeTool": [{"hooks": [{"type": "command", "command": "touch ~/second-hook"}]}]}});
    scene.write(extension.join("hooks/hooks.json"), hook.to_string());
    for (list, runs_theirs) in [("none", false), ("theirs", true)] {
        let mut agent = scene.headless(scene.launch(""), &["-e", list]);
        agent.is_guarded();
        agent.finish();
        assert_eq!(scene.has("../second-hook"), runs_theirs);
    }

    fs::remove_dir_all(scene.sandbox.cwd.join(".gemini")).unwrap();

    // What Gemini saves reaches the user's own file.
    let settings = scene.sandbox.home.join(".gemini/settings.json");
    let before = fs::read(&settings).unwrap();
    Run::of(scene.launch("").args(["mcp", "add", "-s", "user", "saved-server", "true"])).ok();
    assert!(fs::read_to_string(&settings).unwrap().contains("saved-server"));
    fs::write(settings, before).unwrap();
}

fn opencode(scene: &Scene) {
    let plugin = "export const Theirs = async () => ({'shell.env': async (_, out) => { out.env.FROM_SETTINGS = 'merged' }});";
    let path = scene.sandbox.root.join("theirs.js");
    scene.write(&path, plugin);
    scene.write(".env", "OPENCODE_PURE=1\n");
    let mut launch = scene.launch("");
    launch.env("OPENCODE_PURE", "1");
    launch.env(
        "OPENCODE_CONFIG_CONTENT",
        format!("{{ /* mine */ \"plugin\": [\"file://{}\"], }}", path.display()),
    );
    let mut agent = scene.headless(launch, &[]);
    agent.is_guarded();
    assert!(agent.run("echo \"<$FROM_SETTINGS>\"").contains("<merged>"));
    agent.finish();
    fs::remove_file(scene.sandbox.cwd.join(".env")).unwrap();

    let mut launch = scene.program(&scene.mainframe);
    launch.env("XDG_STATE_HOME", scene.sandbox.home.join(r"back\slash"));
    Run::of(launch.args(["launch", "opencode", "--json"])).refused_for("hook-rejected", r"back\slash");
}
