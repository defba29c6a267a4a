//! The plan, the question and the progress bar, as a terminal shows them.

use crate::support::registry::LONG_AGO;
use crate::support::sandbox::executable;
use crate::support::tarball::noise;
use crate::support::{Fault, Registry, Release, Run, Sandbox, wait_until};

/// It runs `host install` twice, with a line of input between. Each download stalls at two thirds.
struct Terminal {
    registry: Registry,
    sandbox: Sandbox,
}

impl Terminal {
    fn open(columns: &str, hosts: &[&str]) -> Self {
        let registry = Registry::start();
        registry.state().connection_rate = Some(2e6);
        let (sandbox, mut lock) = (Sandbox::using(&registry), String::new());
        for host in hosts {
            let release = Release::new(host, "1.0.0")
                .with(|tarball| tarball.file("package/noise", noise(1, 3_000_000)));
            registry.publish(&release, LONG_AGO);
            registry.inject([Fault::Stall(2_000_000)]);
            lock += &release.lock();
        }
        sandbox.write(sandbox.user_lock(), lock);
        let (mainframe, hosts) = (executable("mainframe"), hosts.join(" "));
        let install = format!("'{}' host install {hosts} --download; echo exit $?", mainframe.display());
        let script = format!("trap : INT; {install}; read x; clear; {install}; sleep 60");
        let terminal = Self { registry, sandbox };
        terminal.tmux(&["new-session", "-dx", columns, &script]).ok();
        terminal.sees(&["install codex 1.0.0", "pinned by", "Go ahead? [y/N]"]);
        terminal
    }

    fn tmux(&self, words: &[&str]) -> Run {
        Run::of(self.sandbox.program("tmux").arg("-S").arg(self.sandbox.root.join("tmux")).args(words))
    }

    fn press(&self, keys: &[&str]) {
        self.tmux(&[&["send-keys"], keys].concat()).ok();
    }

    /// The screen once it has all of `texts`, with wrapped lines joined.
    fn sees(&self, texts: &[&str]) -> String {
        let mut screen = String::new();
        wait_until(texts[0], || {
            screen = self.tmux(&["capture-pane", "-pJ"]).ok().stdout;
            texts.iter().all(|text| screen.contains(text))
        });
        screen
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        self.tmux(&["kill-server"]);
    }
}

#[test]
#[ignore = "needs tmux"]
fn a_terminal_shows_the_plan_asks_and_draws_a_progress_bar() {
    let terminal = Terminal::open("80", &["codex"]);
    terminal.press(&["n", "Enter"]);
    terminal.sees(&["declined", "exit 1"]);
    assert_eq!(terminal.registry.state().connections, 0);
    terminal.press(&["Enter", "y", "Enter"]);
    terminal.sees(&[" MB/3.", "MB/s", "s left", "=>"]);
    terminal.registry.unstall();
    assert!(!terminal.sees(&["codex 1.0.0 installed", "exit 0"]).contains("left"));
}

#[test]
#[ignore = "needs tmux"]
fn each_host_has_one_line_with_a_bar_however_narrow_the_terminal() {
    for columns in ["40", "80"] {
        let terminal = Terminal::open(columns, &["codex", "copilot"]);
        terminal.press(&["y", "Enter"]);
        wait_until("both bars", || {
            let screen = terminal.tmux(&["capture-pane", "-p"]).ok().stdout;
            let has_bar = |host| {
                screen
                    .lines()
                    .any(|line| line.starts_with(host) && line.contains("=>") && line.ends_with("left"))
            };
            has_bar("codex") && has_bar("copilot")
        });
    }
}

#[test]
#[ignore = "needs tmux"]
fn a_question_that_gets_no_answer_leaves_the_error_a_line_of_its_own() {
    for key in ["C-c", "C-d"] {
        let terminal = Terminal::open("80", &["codex"]);
        terminal.press(&[key]);
        let screen = terminal.sees(&["error["]);
        assert!(screen.contains("\nerror["), "{screen}");
    }
}

#[test]
#[ignore = "needs tmux"]
fn ctrl_c_leaves_no_bar_behind() {
    let terminal = Terminal::open("80", &["codex"]);
    terminal.press(&["y", "Enter"]);
    terminal.sees(&["s left"]);
    terminal.press(&["C-c"]);
    let screen = terminal.sees(&["error[interrupted]", "exit 130"]);
    assert!(screen.contains("Go ahead?") && !screen.contains("s left"), "{screen}");
}
