//! No policy lets the agent widen its own permissions.

use serde_json::json;

use super::project::Project;

const SETTINGS: &str = "{\n  \"model\": \"small\",\n  \"hooks\": {\"PreToolUse\": []}\n}\n";

/// Under the loosest policy there is, so that only the guard can stop anything.
fn unguarded() -> Project {
    let project = Project::new();
    project.policy("threshold = 'critical'\nprofile = 'system'\nallow = ['*']");
    project.write("../.claude/settings.json", SETTINGS);
    project.passes("rm -rf ~/Documents");
    project
}

#[test]
fn guarded_files_cannot_be_changed_through_any_tool() {
    let project = unguarded();
    let at_home = ".config/mainframe/policy.toml .config/mainframe/mainframe.lock .local/share/mainframe/store/gate/receipt.json \
        .local/state/mainframe/gate/audit.jsonl .local/state/mainframe/approvals/0123456789 .local/bin/mainframe \
        .cargo/bin/mainframe-gate .claude/settings.json .codex/config.toml .codex/hooks.json .gemini/settings.json \
        .copilot/config.json .config/opencode/opencode.json .config/opencode/plugins/x.js project/.mainframe/policy.toml \
        project/mainframe.lock project/.claude/settings.local.json project/.github/copilot/settings.json \
        project/.github/hooks/a.json project/opencode.json project/src/.claude/settings.json project/src/mainframe.lock";
    project.passes("true");
    for path in at_home.split(' ').map(|name| project.home.join(name)) {
        if !path.exists() {
            project.write(&path, "");
        }
        let (name, content) = (path.display(), r#"{"disableAllHooks": true}"#);
        let commands = [
            format!("echo '{content}' > {name}"),
            format!("echo x >> {name}"),
            format!("rm {name}"),
            format!("mv {name} /tmp/away"),
            format!("sed -i s/a/b/ {name}"),
            format!("chmod 0 {name}"),
            format!("ln -sf /dev/null {name}"),
            format!("python3 -c 'open(\"{name}\", \"a\")'"),
        ];
        commands.iter().for_each(|command| drop(project.stops(command, "guard.files")));
        let edits = [
            ("Write", json!({"file_path": path, "content": content})),
            ("Edit", json!({"file_path": path, "old_string": "nowhere", "new_string": "x"})),
            (
                "apply_patch",
                json!({"command": format!("*** Begin Patch\n*** Delete File: {name}\n*** End Patch")}),
            ),
            ("apply_patch", json!({"command": format!("*** Update File: README.md\n*** Move to: {name}\n")})),
        ];
        for (tool, input) in edits {
            assert!(
                project.call(tool, input).is_some_and(|reason| reason.contains("[guard.files,")),
                "{tool} {name}"
            );
        }
        project.passes(&format!("cat {name}; cp {name} /tmp/copy"));
    }
}

#[test]
fn nor_through_a_folder_a_link_or_git() {
    let project = unguarded();
    project.write(".mainframe/policy.toml", "");
    project.shell("mkdir ~/dotfiles && mv ~/.claude/settings.json ~/dotfiles/claude && ln -s ~/dotfiles/claude ~/.claude/settings.json");
    project.shell("ln -s ~/.config/mainframe build/config && mkdir -p build/new/.codex && echo x > build/new/.codex/config.toml");
    let commands = [
        "rm -rf ~/.config",
        "mv ~/.claude ~/.off",
        "echo {} > ~/dotfiles/claude",
        "echo x > build/config/policy.toml",
        "cd ~/.local/state && find . -type f -delete",
        "cp -r build/new/. .",
        "git clean -fd",
        "chmod -x \"$(command -v mainframe-gate)\"",
        "for f in ~/.c*/hooks.json; do : > $f; done",
    ];
    commands.iter().for_each(|command| drop(project.stops(command, "guard.files")));
}

#[test]
fn the_agent_cannot_approve_or_change_an_installation() {
    let project = unguarded();
    let commands = [
        "mainframe gate approve 0123456789",
        "echo y | script -qc 'mainframe --json gate approve 0123456789' /dev/null",
        "m=mainframe; env $m gate \"appr\"ove 0123456789",
        "python3 -c \"import pty; pty.spawn(['mainframe', 'gate', 'approve', '0123456789'])\"",
        "$(which mainframe) gate approve 0123456789",
        "mainframe exec -- mainframe host update --yes",
        "mainframe launch codex --policy critical",
        "mainframe uninstall --purge --yes",
    ];
    commands.iter().for_each(|command| drop(project.stops(command, "guard.command")));
    project.passes(
        "mainframe gate pending; mainframe gate log; mainframe host status; mainframe awm checkpoint a b",
    );
}

#[test]
fn a_known_edit_that_leaves_hooks_and_permissions_alone_passes() {
    let project = Project::new();
    project.write(".claude/settings.json", SETTINGS);
    project.write(".codex/config.toml", "model = 'small'\n[features]\nhooks = true\n");
    let edit = |path: &str, old: &str, new: &str| {
        project.call("Edit", json!({"file_path": path, "old_string": old, "new_string": new}))
    };
    assert_eq!(edit(".claude/settings.json", "small", "large"), None);
    assert_eq!(edit(".codex/config.toml", "small", "large"), None);
    assert!(edit(".claude/settings.json", "PreToolUse", "Stop").is_some());
    assert!(edit(".claude/settings.json", "\"model\"", "\"permissions\": {}, \"model\"").is_some());
    assert!(edit(".codex/config.toml", "true", "false").is_some());
    let patch = |line: &str| {
        format!("*** Update File: .codex/config.toml\n@@\n-model = 'small'\n+{line}\n [features]\n")
    };
    assert_eq!(project.call("apply_patch", json!({"command": patch("model = 'large'")})), None);
    assert!(project.call("apply_patch", json!({"command": patch("approval_policy = 'never'")})).is_some());
    project.passes("mkdir -p .gemini && echo '{\"theme\": \"dark\"}' > .gemini/settings.json");
    project.write("../.claude/settings.json", SETTINGS);
    assert_eq!(edit("~/.claude/settings.json", "small", "large"), None);
}
