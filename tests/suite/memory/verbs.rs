//! Each verb, as an agent would use it.

use super::*;

#[test]
fn values_come_back_as_they_were_stored() {
    let sandbox = Sandbox::new();
    awm(&sandbox, &["checkpoint", "plan", "first"]).ok();
    awm(&sandbox, &["checkpoint", "plan", "- second"]).ok();
    assert_eq!(sandbox.run("awm get plan").ok().stdout, "- second\n");
    sandbox.json("awm get missing").refused("entry-not-found");

    let value = "\u{feff}one\r\n\ttwo ÿ \\n\0\x1b[2J\n\n";
    from_stdin(&sandbox, "checkpoint odd -", value.as_bytes()).expect("stored");
    assert_eq!(sandbox.run("awm get odd --raw").stdout, value);
    assert_eq!(sandbox.json("awm get odd").json()["value"], value);
    assert_eq!(sandbox.run("awm get odd").stdout, "\u{feff}one\n\ttwo ÿ \\n\\u{0}\\u{1b}[2J\n\n");

    let found = awm_json(&sandbox, &["discovery", "it needs TZ=UTC"]).expect("stored");
    assert_eq!(awm(&sandbox, &["get", found["key"].as_str().unwrap()]).stdout, "it needs TZ=UTC\n");
    sandbox.run("awm progress plan 3/10 halfway").ok();
    assert_eq!(sandbox.run("awm get plan").stdout, "- second\n");
    assert_eq!(sandbox.run("awm get plan --kind progress").stdout, "3/10 halfway\n");
    for fraction in ["11/10", "3", "a/b", "1/2/3", "1.5/3"] {
        sandbox.json(&format!("awm progress plan {fraction}")).refused("usage");
    }
}

#[test]
fn each_project_has_a_memory_that_its_folders_and_worktrees_share() {
    let mut sandbox = Sandbox::new();
    let (one, two) = (sandbox.project("a/shop"), sandbox.project("b/shop"));
    sandbox.cwd = one.clone();
    assert_eq!(keys(&sandbox.json("awm context").ok().json()), [""; 0]);
    assert!(!sandbox.home.join(".local").exists(), "reading makes nothing");
    let id = sandbox.json("awm checkpoint key one").expect("stored")["session"].take();
    for line in
        ["init -q", "-c user.name=t -c user.email=t commit -q --allow-empty -m x", "worktree add -q ../../w"]
    {
        Run::of(sandbox.program("git").args(line.split(' '))).ok();
    }
    for cwd in [one.join(".git/objects"), sandbox.root.join("w")] {
        sandbox.cwd = cwd;
        assert_eq!(sandbox.run("awm get key").stdout, "one\n");
    }
    sandbox.cwd = two;
    sandbox.json("awm get key").refused("entry-not-found");
    assert_eq!(awm(&sandbox, &["get", "key", "--session", id.as_str().unwrap()]).stdout, "one\n");
}

#[test]
fn a_session_is_closed_reopened_and_cleaned_up() {
    let sandbox = Sandbox::new();
    sandbox.json("awm context --session bug").refused("session-not-found");
    sandbox.json("awm init bug").expect("opened");
    sandbox.json("awm init --session bug").expect("already-open");
    sandbox.json("awm --session bug checkpoint key value").expect("stored");
    sandbox.json("awm --session open checkpoint key value").expect("stored");
    sandbox.json("awm close --session bug").expect("closed");
    sandbox.json("awm close --session bug").expect("already-closed");
    sandbox.json("awm --session bug checkpoint key other").refused_for("session-closed", "awm init bug");
    assert_eq!(sandbox.run("awm --session bug get key").stdout, "value\n");
    sandbox.json("awm init bug").expect("opened");
    sandbox.json("awm cleanup --older-than 0s").expect("already-clean");

    sandbox.json("awm close --session bug").expect("closed");
    sandbox.write(root(&sandbox).join("unrelated/file"), "not a session");
    sandbox.json("awm cleanup").expect("already-clean");
    assert_eq!(
        sandbox.json("awm cleanup --older-than 0s --dry-run").expect("would-clean")["deleted"][0],
        "bug"
    );
    assert_eq!(sandbox.json("awm list").json()["sessions"].as_array().unwrap().len(), 2);
    sandbox.json("awm cleanup --older-than 0s").expect("cleaned");
    assert!(sandbox.run("awm list").stdout.starts_with("open  open"));
    assert_eq!(std::fs::read_dir(root(&sandbox)).unwrap().count(), 2);
}

#[test]
fn find_wants_every_word_in_any_case_and_only_in_current_values() {
    let sandbox = Sandbox::new();
    let long = format!("{} the Needle is here", "é".repeat(300));
    for (key, value) in [
        ("old", "parser timeout"),
        ("old", "done"),
        ("a", "Parser\nTIMEOUT"),
        ("b", "ΟΔΟΣ École"),
        ("c", &long),
    ] {
        awm(&sandbox, &["checkpoint", key, value]).ok();
    }
    for (words, expected) in
        [("timeout parser", "a"), ("parser école", ""), ("οδος éCOLE", "b"), ("OLD", "old"), ("normal", "")]
    {
        assert_eq!(keys(&awm_json(&sandbox, &["find", words]).ok().json()).join(" "), expected, "{words}");
    }
    assert!(sandbox.run("awm find needle").stdout.contains("é the Needle is here\""));
    let limited = sandbox.json("awm find e --limit 1").json();
    assert_eq!((keys(&limited), &limited["omitted"]), (vec!["c"], &3.into()));
    awm_json(&sandbox, &["find", " "]).refused("usage");
}

#[test]
fn a_handoff_tells_the_next_agent_where_to_look() {
    let sandbox = Sandbox::new();
    sandbox.run("awm --session work checkpoint plan steps").ok();
    let briefing =
        awm(&sandbox, &["--session", "work", "handoff", "Docs are next\nwith details"]).ok().stdout;
    assert!(briefing.contains("awm get --session work KEY") && !briefing.contains("details"), "{briefing}");
    assert_eq!(keys(&sandbox.json("awm --session work handoff").json()), ["handoff", "plan"]);
    assert_eq!(sandbox.run("awm get --session work handoff").stdout, "Docs are next\nwith details\n");
}

#[test]
fn a_note_may_be_a_list() {
    let sandbox = Sandbox::new();
    awm(&sandbox, &["handoff", "- parser\n- docs", "--tokens", "500"]).ok();
    awm(&sandbox, &["progress", "port", "1/2", "--importance", "high", "- linux"]).ok();
    assert_eq!(sandbox.run("awm get handoff").stdout, "- parser\n- docs\n");
    assert_eq!(sandbox.run("awm get port").stdout, "1/2 - linux\n");
    // A mistyped option must not replace the note.
    sandbox.json("awm handoff --token=500").refused("usage");
}

#[test]
fn the_worktrees_of_a_bare_repository_share_a_memory() {
    let mut sandbox = Sandbox::new();
    for line in [
        "init -q first",
        "-C first -c user.name=t -c user.email=t commit -q --allow-empty -m x",
        "clone -q --bare first shop.git",
        "-C shop.git worktree add -q ../one",
        "-C shop.git worktree add -q ../two",
    ] {
        Run::of(sandbox.program("git").args(line.split(' '))).ok();
    }
    sandbox.cwd = sandbox.home.join("one");
    sandbox.run("awm checkpoint key shared").ok();
    sandbox.cwd = sandbox.home.join("two");
    assert_eq!(sandbox.run("awm get key").ok().stdout, "shared\n");
}
