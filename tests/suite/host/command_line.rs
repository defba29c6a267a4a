//! What all commands have in common: usage errors, pipes and the terminal.

use super::{DOWNLOAD, serve};
use crate::support::sandbox::executable;
use crate::support::tarball::noise;
use crate::support::{Fault, Release, Run, Sandbox, wait_until};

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
    ] {
        sandbox.json(line).refused_for("usage", cause);
        let run = sandbox.run(line);
        assert!(run.code == Some(2) && run.stdout.is_empty() && run.stderr.contains(cause), "{run:?}");
    }
    sandbox.json("host install --download --yes").refused_for("lock-missing", "Name a host");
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

#[test]
#[ignore = "needs tmux"]
fn a_terminal_shows_the_plan_asks_and_draws_a_progress_bar() {
    let release =
        Release::new("codex", "1.0.0").with(|tarball| tarball.file("package/noise", noise(1, 3_000_000)));
    let (_, registry, sandbox) = serve(release);
    registry.state().connection_rate = Some(2e6);
    registry.inject([Fault::Stall(2_000_000)]);
    let tmux = |words: &[&str]| {
        Run::of(sandbox.program("tmux").arg("-S").arg(sandbox.root.join("tmux")).args(words)).ok().stdout
    };
    let sees = |texts: &[&str]| {
        wait_until(texts[0], || {
            let screen = tmux(&["capture-pane", "-pJ"]);
            texts.iter().all(|text| screen.contains(text))
        });
    };
    let install =
        format!("'{}' {}; echo exit $?", executable("mainframe").display(), DOWNLOAD.replace(" --yes", ""));
    tmux(&["new-session", "-dx", "200", &format!("{install}; read x; clear; {install}; sleep 60")]);
    sees(&["install codex 1.0.0", "pinned by", "Go ahead? [y/N]"]);
    tmux(&["send-keys", "n", "Enter"]);
    sees(&["declined", "exit 1"]);
    assert_eq!(registry.state().connections, 0);
    tmux(&["send-keys", "Enter", "y", "Enter"]);
    sees(&[" MB/3.", "MB/s", "s left", "=>"]);
    registry.unstall();
    sees(&["codex 1.0.0 installed", "exit 0"]);
    assert!(!tmux(&["capture-pane", "-p"]).contains("left"));
    tmux(&["kill-server"]);
}
