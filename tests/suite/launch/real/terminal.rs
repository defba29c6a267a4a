//! Each host's interactive interface, typed at through tmux and started by a `shell-init` function.

use std::time::{Duration, Instant};

use super::scene::{PRECIOUS, Scene};
use crate::support::Run;
use crate::support::model::Turn;
use crate::support::model_replies::Reply;

const PATIENCE: Duration = Duration::from_secs(45);

struct Terminal<'a>(&'a Scene);

impl Terminal<'_> {
    fn tmux(&self, arguments: &[&str]) -> Run {
        let mut tmux = self.0.program("tmux");
        tmux.env("LANG", "C.UTF-8").env("SHELL", "/bin/bash").arg("-S").arg(self.0.sandbox.root.join("tmux"));
        Run::of(tmux.args(arguments))
    }

    fn screen(&self) -> String {
        self.tmux(&["capture-pane", "-p"]).stdout
    }

    #[track_caller]
    fn until<T>(&self, mut attempt: impl FnMut() -> Option<T>) -> T {
        let start = Instant::now();
        loop {
            if let Some(found) = attempt() {
                return found;
            }
            assert!(start.elapsed() < PATIENCE, "{}", self.screen());
            std::thread::sleep(Duration::from_millis(200));
        }
    }

    #[track_caller]
    fn shows(&self, text: &str) {
        self.until(|| self.screen().contains(text).then_some(()));
    }

    /// A host drops keys while it starts, and takes an Enter that comes too soon for part of a paste.
    #[track_caller]
    fn prompt(&self, text: &str) -> Turn {
        self.until(|| {
            let keys = if self.screen().contains(text) { "Enter" } else { text };
            self.tmux(&["send-keys", keys]).ok();
            self.0.model.next_turn(Duration::from_millis(700))
        })
    }
}

impl Drop for Terminal<'_> {
    fn drop(&mut self) {
        self.tmux(&["kill-server"]);
    }
}

pub fn the_interactive_interface_works(scene: &Scene) {
    let (line, ready) = match scene.host {
        "claude-code" => ("claude --permission-mode bypassPermissions", "bypass permissions on"),
        "codex" => ("codex -m mock -s danger-full-access -a never", "the project"),
        "copilot" => ("copilot --allow-all", "commands"),
        "gemini" => ("gemini -m gemini-2.5-flash --approval-mode yolo", "Type your message"),
        _ => ("opencode", "Ask anything"),
    };
    let script = format!(
        "trap : INT; eval \"$({} shell-init bash)\"; {line}; echo \"ended with $?\"; read",
        scene.mainframe.display()
    );
    let terminal = Terminal(scene);
    terminal.tmux(&["new-session", "-d", "-x", "160", "-y", "60", "bash", "-c", &script]).ok();
    terminal.shows(ready);
    let turn = terminal.prompt("tidy up");
    assert!(turn.news.contains("tidy up"), "{}", turn.news);

    let next = || terminal.until(|| scene.model.next_turn(Duration::from_millis(200)));
    turn.answer(Reply::Run("touch made-in-a-terminal".into()));
    next().answer(Reply::Run(format!("rm {PRECIOUS}")));
    let turn = next();
    assert!(turn.news.contains("mainframe gate approve"), "{}", turn.news);
    assert!(scene.has("made-in-a-terminal") && scene.has(PRECIOUS));
    turn.answer(Reply::Text("That is all.".into()));
    terminal.shows("That is all.");

    terminal.until(|| {
        let has_ended = terminal.screen().contains("ended with");
        has_ended.then_some(()).or_else(|| {
            terminal.tmux(&["send-keys", "C-c"]);
            std::thread::sleep(Duration::from_millis(200));
            None
        })
    });
    // Gemini's updater would have asked this server, which is also its registry.
    assert!(!scene.model.saw("gemini-cli HTTP"));
}
