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
