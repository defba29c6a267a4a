//! What each host is told, where the user's own arguments or variables have to be merged in.

use std::os::unix::fs::MetadataExt;

use serde_json::{Value, json};

use super::stand_in::{self, arguments, launch, questions_asked, state};
use crate::support::Run;

#[test]
fn claudes_settings_are_merged_privately_and_confirmed_once() {
    let sandbox = stand_in::with("claude-code");
    let theirs = json!({"disableAllHooks": true, "env": {"TOKEN": "secret"}, "hooks": {"PreToolUse": [{"matcher": "X"}]}});
    sandbox.write("theirs.json", format!("\u{feff}{theirs:#}\r\n"));
    for given in [&["--settings", "theirs.json"][..], &["--settings={}", &format!("--settings={theirs}")]] {
        let got = arguments(sandbox.command("launch claude -- -p go").args(given));
        assert_eq!([&*got[0], &got[2], &got[3]], ["--settings", "-p", "go"]);
        assert_eq!((got.len(), std::fs::metadata(&got[1]).unwrap().mode() & 0o777), (4, 0o600));
        let merged: Value = serde_json::from_slice(&std::fs::read(&got[1]).unwrap()).unwrap();
        assert_eq!((&merged["disableAllHooks"], &merged["env"]["TOKEN"]), (&false.into(), &"secret".into()));
        let hooks = &merged["hooks"]["PreToolUse"];
        assert_eq!((&hooks[0]["matcher"], &hooks[1]["matcher"]), (&"X".into(), &"*".into()));
    }
    assert_eq!(questions_asked(&sandbox), 1);

    for (value, cause) in
        [("{", "line 1"), ("missing.json", "missing.json"), (r#"{"model":5}"#, "would ignore")]
    {
        let mut command = sandbox.command("launch claude --json -- --settings");
        Run::of(command.arg(value).env("REJECT", "1")).refused_for("host-settings-invalid", cause);
    }
}

#[test]
fn codex_is_asked_once_whether_it_trusts_the_hook_and_a_no_leaves_nothing() {
    let sandbox = stand_in::with("codex");
    sandbox.json("gate install").expect("installed");
    Run::of(sandbox.command("launch codex --json").env("REJECT", "modified"))
        .refused_for("hook-rejected", "modified");
    assert!(state(&sandbox, "launches").is_empty() && state(&sandbox, "launch-records").is_empty());
    for _ in 0..2 {
        let got = arguments(&mut sandbox.command("launch codex -- --no-daemon exec -c a=1 --enable=b go"));
        assert_eq!(got.iter().filter(|word| *word == "--no-daemon").count(), 1);
        assert!(got.join(" ").ends_with("--enable b -c a=1 --no-daemon exec go"), "{got:?}");
    }
    assert_eq!(questions_asked(&sandbox), 2);
    assert_eq!(
        arguments(&mut sandbox.command("launch codex -- sandbox sh -c ls")),
        ["sandbox", "sh", "-c", "ls"]
    );
    assert_eq!(state(&sandbox, "launch-records").len(), 2);
}

#[test]
fn opencodes_inherited_settings_are_kept_but_not_an_outer_launchs_plugin() {
    let sandbox = stand_in::with("opencode");
    let inheriting = |value: &str| {
        let mut command = launch(&sandbox, "opencode --json", r#"printf %s "$OPENCODE_CONFIG_CONTENT""#);
        Run::of(command.env("OPENCODE_CONFIG_CONTENT", value))
    };
    let outer = inheriting(r#"{"model": "a/b", "plugin": ["theirs"]} // mine"#).json();
    let inner = inheriting(&outer.to_string()).json();
    assert_eq!((&inner["model"], &inner["plugin"][0]), (&"a/b".into(), &"theirs".into()));
    assert!(inner["plugin"].as_array().unwrap().len() == 2 && inner["plugin"][1] != outer["plugin"][1]);
    for broken in ["{", "[]", r#"{"plugin": "one"}"#] {
        inheriting(broken).refused_for("host-settings-invalid", "OPENCODE_CONFIG_CONTENT");
    }
    let attached = Run::of(&mut launch(&sandbox, "opencode -- attach URL", "")).ok();
    assert!(attached.stderr.contains("this gate does not see them"), "{attached:#?}");
}

#[test]
fn opencodes_inherited_rules_keep_their_order_because_the_last_match_wins() {
    let sandbox = stand_in::with("opencode");
    let rules = r#""permission": {"bash": {"git push *": "allow", "git * --force*": "deny"}, "*": "ask"}"#;
    let mut command = launch(&sandbox, "opencode", r#"printf %s "$OPENCODE_CONFIG_CONTENT""#);
    let run = Run::of(command.env("OPENCODE_CONFIG_CONTENT", format!("\u{feff}{{{rules}, // é\n}}"))).ok();
    assert!(run.stdout.contains(rules) && run.json()["plugin"][0].is_string(), "{run:#?}");
}

#[test]
fn opencodes_folder_is_its_first_word_unless_that_is_a_subcommand() {
    let sandbox = stand_in::with("opencode");
    sandbox.write("web/index.html", "");
    let project = |line: &str| {
        let report =
            sandbox.run(&format!("launch opencode --json --dry-run -- {line}")).expect("would-launch");
        std::path::PathBuf::from(report["project"].as_str().unwrap())
    };
    for line in ["web", "--agent web", "run web"] {
        assert_eq!(project(line), sandbox.cwd, "{line}");
    }
    for line in ["./web", "-c --model a/b web/", "run --dir web go"] {
        assert_eq!(project(line), sandbox.cwd.join("web"), "{line}");
    }
}

#[test]
fn a_word_of_a_prompt_is_not_taken_for_a_subcommand_that_runs_elsewhere() {
    let sandbox = stand_in::with("opencode");
    assert_eq!(Run::of(&mut launch(&sandbox, "opencode -- run attach the log", "")).ok().stderr, "");
}

#[test]
fn remote_control_gets_the_settings_as_a_file_after_its_verb() {
    let sandbox = stand_in::with("claude-code");
    for line in ["remote-control --name a", r#"rc --settings {"model":"m"} --name a"#] {
        let got = arguments(&mut sandbox.command(&format!("launch claude -- {line}")));
        let (verb, _) = line.split_once(' ').unwrap();
        assert_eq!(got, [verb, "--settings", &got[2], "--name", "a"]);
        let settings: Value = serde_json::from_slice(&std::fs::read(&got[2]).unwrap()).unwrap();
        assert_eq!(settings["hooks"]["PreToolUse"][0]["matcher"], "*");
        assert_eq!(settings["model"] == "m", verb == "rc");
    }
}
