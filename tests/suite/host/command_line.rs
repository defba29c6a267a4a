//! What all commands have in common: usage errors, their advice, and pipes.

use crate::support::{Release, Run, Sandbox};

#[test]
fn usage_errors_exit_2_in_text_and_in_json() {
    let sandbox = Sandbox::new();
    for (line, cause) in [
        ("host install codex", "--download"),
        ("host install codex --download --package-dir .", "cannot be used with"),
        ("host remove codex --yes --dry-run", "cannot be used with"),
        ("host install cursor --download", "the hosts are claude-code, codex"),
        ("host pin codex@^1.2", "exact version"),
        ("host update codex@1.0.0 codex@2.0.0", "twice"),
        ("host fetch codex --to . --platform windows", "linux-x64"),
        ("host outdated codex --registry 127.0.0.1:1", "such as https://"),
    ] {
        sandbox.json(line).refused_for("usage", cause);
        let run = sandbox.run(line);
        assert!(run.code == Some(2) && run.stdout.is_empty() && run.stderr.contains(cause), "{run:?}");
    }
}

#[test]
fn with_no_host_and_no_lock_only_flags_that_the_command_has_are_suggested() {
    let sandbox = Sandbox::new();
    for line in ["install --download", "fetch --to packages", "update --project", "update"] {
        let words = sandbox.json(&format!("host {line}")).refused("lock-missing");
        assert!(words.contains("Name a host"), "{words}");
        assert_eq!(words.contains("--project"), line == "update", "{words}");
    }
}

#[test]
fn a_package_folder_that_cannot_serve_is_named_before_consent_is_asked() {
    let sandbox = Sandbox::new();
    sandbox.write("packed/notes.txt", "");
    for command in ["install codex", "update codex", "update"] {
        let run = |folder| sandbox.json(&format!("host {command} --package-dir {folder}"));
        run("pakced").refused_for("package-not-found", "there is no folder pakced");
        run("packed/notes.txt").refused_for("package-not-found", "there is no folder packed/notes.txt");
        if command.starts_with("update") {
            run("packed").refused_for("lock-missing", "packed has no mainframe.lock");
        } else {
            run("packed").refused_for("package-not-found", "packed has no openai-codex-");
        }
    }
    sandbox.write("packed/mainframe.lock", Release::new("codex", "1.0.0").lock());
    sandbox.json("host update --package-dir packed").refused_for("package-not-found", "openai-codex-1.0.0");
}

#[test]
fn status_says_when_the_copy_that_it_judges_is_not_on_path() {
    let mut sandbox = Sandbox::with_installed(&Release::new("codex", "1.0.0"));
    sandbox.env.insert("PATH".into(), sandbox.home.display().to_string());
    for (runtime, is_missed) in [("managed", false), ("auto", false), ("system", true)] {
        let run = sandbox.run(&format!("host status codex --check --runtime {runtime}"));
        assert_eq!((run.stdout.contains("not on PATH"), run.code), (is_missed, Some(is_missed.into())));
    }
}

#[test]
fn version_and_completions() {
    let sandbox = Sandbox::new();
    assert_eq!(sandbox.run("version").ok().stdout, format!("mainframe {}\n", mainframe::VERSION));
    assert_eq!(sandbox.json("version").json()["version"], mainframe::VERSION);
    for shell in ["bash", "zsh", "fish"] {
        assert!(sandbox.run(&format!("completions {shell}")).ok().stdout.contains("quarantine-id"));
    }
    assert!(sandbox.run("completions bash").stdout.contains("opencode"));
}

#[test]
fn a_closed_pipe_is_no_error() {
    let (sandbox, (reader, writer)) = (Sandbox::new(), std::io::pipe().unwrap());
    drop(reader);
    assert_eq!(Run::of(sandbox.command("host status").stdout(writer)).ok().stderr, "");
}
