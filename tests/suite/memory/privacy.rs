//! Modes, names, links and limits.

use std::fs;
use std::os::unix::fs::symlink;

use super::*;
use crate::support::sandbox::snapshot;

#[test]
fn everything_is_private_whatever_the_umask() {
    for umask in ["000", "277"] {
        let sandbox = Sandbox::new();
        let script = format!("umask {umask}; exec \"$0\" \"$@\"");
        for line in ["checkpoint a 1", "checkpoint a 2", "compact", "close", "init other"] {
            Run::of(&mut sandbox.wrapped(&["sh", "-c", &script], &format!("awm {line}"))).ok();
        }
        let made = snapshot(&sandbox.home);
        assert!(made.len() > 10);
        for (path, (mode, _)) in made {
            assert_eq!(mode, if sandbox.home.join(&path).is_dir() { 0o700 } else { 0o600 }, "{path:?}");
        }
    }
}

#[test]
fn no_name_escapes_and_no_two_collide() {
    let sandbox = Sandbox::new();
    for name in ["..", ".", "../x", "a/b", "/x", "", ".hidden", "a\nb", "+a", &"x".repeat(65)] {
        awm_json(&sandbox, &["--session", name, "checkpoint", "k", "v"]).refused("usage");
    }
    for key in ["", "a\tb", "a\nb", &"x".repeat(257)] {
        awm_json(&sandbox, &["checkpoint", key, "v"]).refused("usage");
    }
    assert_eq!(snapshot(&sandbox.home).len(), 0);

    let long = ["x".repeat(256), "x".repeat(255) + "y"];
    let keys = [
        "a/b",
        "a_b",
        "a b",
        "a%2Fb",
        "A/B",
        "a/b ",
        "../../../../x",
        "..",
        "é",
        "e\u{301}",
        "log",
        &long[0],
        &long[1],
    ];
    let pairs =
        || ["work", "Work"].into_iter().flat_map(|session| keys.map(|key| (session, key))).enumerate();
    for (number, (session, key)) in pairs() {
        awm(&sandbox, &["--session", session, "checkpoint", key, &number.to_string()]).ok();
    }
    for (number, (session, key)) in pairs() {
        assert_eq!(awm(&sandbox, &["--session", session, "get", key]).stdout, format!("{number}\n"));
    }
    let names = snapshot(&root(&sandbox)).into_keys().map(|path| path.to_str().unwrap().to_lowercase());
    assert_eq!(names.collect::<std::collections::BTreeSet<_>>().len(), 2 * 4);
    assert_eq!(snapshot(&sandbox.home).len(), 4 + 2 * 4);
}

#[test]
fn no_link_leads_out() {
    for name in ["memory", "memory/s", "memory/s/log", "memory/s/lock", "memory/s/session.json", "hard"] {
        let sandbox = Sandbox::new();
        sandbox.run("awm --session s checkpoint k v").ok();
        let outside = sandbox.root.join("outside");
        fs::create_dir(&outside).unwrap();
        if name == "hard" {
            fs::hard_link(root(&sandbox).join("s/log"), outside.join("moved")).unwrap();
        } else {
            let inside = root(&sandbox).with_file_name(name);
            fs::rename(&inside, outside.join("moved")).unwrap();
            symlink(outside.join("moved"), inside).unwrap();
        }
        let before = snapshot(&outside);
        for line in ["checkpoint k other", "get k", "compact", "close"] {
            sandbox.json(&format!("awm --session s {line}")).refused("unsafe-path");
        }
        sandbox.run("awm cleanup --older-than 0s");
        assert_eq!(snapshot(&outside), before, "{name}");
    }
}

#[test]
fn a_named_root_is_absolute_and_leads_through_no_link() {
    let mut sandbox = Sandbox::new();
    let (real, base) = (sandbox.root.join("real"), sandbox.root.display().to_string());
    fs::create_dir(&real).unwrap();
    symlink(&real, sandbox.root.join("link")).unwrap();
    let linked =
        ["link", "link/", "link/.", "link/below", "real/../link"].map(|rest| format!("{base}/{rest}"));
    for path in linked.into_iter().chain(["relative".into()]) {
        sandbox.env.insert("AWM_ROOT".into(), path);
        sandbox.json("awm checkpoint k v").refused_for("unsafe-path", "AWM_ROOT");
        sandbox.json("awm list").refused("unsafe-path");
    }
    assert_eq!(snapshot(&real).len(), 0);
    sandbox.env.insert("AWM_ROOT".into(), format!("{base}/real/new/"));
    sandbox.json("awm --session s checkpoint k v").expect("stored");
    assert!(real.join("new/s/log").exists() && !root(&sandbox).exists());
}

#[test]
fn a_folder_of_the_users_in_a_named_root_never_becomes_a_session() {
    let mut sandbox = Sandbox::new();
    let notes = sandbox.root.join("notes");
    sandbox.env.insert("AWM_ROOT".into(), notes.to_str().unwrap().into());
    sandbox.write(notes.join("work/todo.txt"), "mine");
    sandbox.write(notes.join("diary/log"), "no final line feed");
    let before = snapshot(&notes);
    for name in ["work", "diary"] {
        for verb in ["init", "checkpoint k v"] {
            sandbox.json(&format!("awm --session {name} {verb}")).refused_for("unsafe-path", name);
        }
        sandbox.json(&format!("awm --session {name} close")).refused("session-not-found");
    }
    sandbox.json("awm cleanup --older-than 0s").expect("already-clean");
    assert_eq!(snapshot(&notes), before);
}

#[test]
fn an_entry_over_the_limit_is_refused() {
    let sandbox = Sandbox::new();
    from_stdin(&sandbox, "checkpoint k -", &[b'\n'; 65536]).expect("stored");
    from_stdin(&sandbox, "checkpoint k -", &[b'x'; 65537]).refused("entry-too-large");
    awm_json(&sandbox, &["discovery", &"é".repeat(32769)]).refused("entry-too-large");
    let endless = fs::File::open("/dev/zero").unwrap();
    Run::of(sandbox.command("awm --json discovery -").stdin(endless)).refused("entry-too-large");
    from_stdin(&sandbox, "checkpoint k -", b"\xff\xfe").refused("entry-not-text");
    assert!(sandbox.run("awm get k --raw").stdout == "\n".repeat(65536));
}

#[test]
fn a_newer_format_is_refused_and_left_alone() {
    let sandbox = Sandbox::new();
    sandbox.run("awm --session s checkpoint k v").ok();
    sandbox.write(root(&sandbox).join("s/session.json"), r#"{"format": 2, "closed": 1}"#);
    let before = snapshot(&sandbox.home);
    for line in ["checkpoint k other", "get k", "cleanup"] {
        sandbox.json(&format!("awm --session s {line}")).refused("format-newer");
    }
    assert_eq!(snapshot(&sandbox.home), before);
}
