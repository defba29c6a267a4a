//! Every command, in a store with nothing else and in one with 200 generations. The packages have
//! three files, so that what shows is each command's own cost.

use std::process::Command;

use clap::CommandFactory;
use mainframe::cli::Cli;
use serde_json::{Value, json};

use crate::measure::{heading, median, milliseconds};
use crate::project::{Project, feed, quoted_after};
use crate::stand_in;
use crate::support::releases::{Contents, Packed, relabelled};
use crate::support::{Registry, Release, Run, system};

const ROUNDS: usize = 9;
const GENERATIONS: usize = 200;

/// For each command, in the order of their first runs.
type Times = Vec<(String, Vec<f64>)>;

/// One run of every command, ending with `uninstall`.
struct Course<'a> {
    project: Project,
    times: &'a mut Times,
}

pub fn every_command() {
    let registry = Registry::start();
    for version in ["1.0.0", "1.1.0"] {
        registry.release("gemini", version);
    }
    let releases = [1, 2].map(release_of_this_build);
    let [mut empty, mut full] = [Times::new(), Times::new()];
    for _ in 0..ROUNDS {
        for (generations, times) in [(0, &mut empty), (GENERATIONS, &mut full)] {
            let mut course = Course { project: home_with(&registry, generations), times };
            course.hosts();
            course.gate();
            course.runtime();
            assert!(course.project.names("store").len() >= generations);
            course.releases(&releases);
        }
    }
    for name in leaves(&Cli::command(), "") {
        assert!(empty.iter().any(|(timed, _)| timed.starts_with(&name)), "`{name}` is not timed");
    }
    heading(&["Command", "Empty store", &format!("{GENERATIONS} generations")]);
    for ((name, empty), (_, full)) in empty.into_iter().zip(full) {
        println!("| `{name}` | {:.1} ms | {:.1} ms |", median(empty), median(full));
    }
}

fn leaves(command: &clap::Command, above: &str) -> Vec<String> {
    let below = |inner: &clap::Command| match format!("{above}{}", inner.get_name()) {
        name if inner.has_subcommands() => leaves(inner, &(name + " ")),
        name => vec![name],
    };
    command.get_subcommands().filter(|inner| !inner.is_hide_set()).flat_map(below).collect()
}

fn release_of_this_build(digit: u8) -> Packed {
    let add = |contents: Contents, name| {
        contents.with(&format!("bin/{name}"), std::fs::read(relabelled(name, digit)).unwrap())
    };
    ["mainframe", "mainframe-gate"].into_iter().fold(Contents::new(digit), add).listed().pack()
}

fn home_with(registry: &Registry, generations: usize) -> Project {
    let mut project = Project::new();
    project.configure(registry, "");
    let start = project.cwd.clone();
    // Each is pinned by a project of its own, so that every one is a root.
    for number in 0..generations {
        let release = Release::new("gemini", &format!("0.{number}.0"));
        project.sandbox.cwd = project.project(&number.to_string());
        project.write("mainframe.lock", release.lock());
        project.install_offline(&release).expect("installed");
    }
    project.sandbox.cwd = start;
    rustix::fs::sync();
    project
}

impl Course<'_> {
    fn note(&mut self, name: &str, run: impl FnOnce(&Project) -> Run) -> Run {
        let (time, run) = milliseconds(|| run(&self.project));
        match self.times.iter_mut().find(|(timed, _)| timed == name) {
            Some((_, times)) => times.push(time),
            None => self.times.push((name.into(), vec![time])),
        }
        run.ok()
    }

    fn run(&mut self, name: &str, mut command: Command) -> Run {
        self.note(name, |_| Run::of(&mut command))
    }

    fn time(&mut self, name: &str, arguments: &str) -> Run {
        self.run(name, self.project.command(&format!("--json {name} {arguments}")))
    }

    fn hosts(&mut self) {
        self.time("host pin", "gemini@1.0.0 --yes").expect("pinned");
        self.time("host install", "gemini --download --yes").expect("installed");
        self.time("host outdated", "gemini");
        self.time("host update", "gemini@1.1.0 --yes").expect("updated");
        self.time("host fetch", "gemini --to ../packages").expect("fetched");
        let id = text(&self.time("host remove", "gemini --yes").expect("removed")["quarantine_id"]);
        self.time("host restore", &format!("gemini --yes --quarantine-id {id}")).expect("restored");
        self.time("host status", "");
        self.time("host list", "");
        self.time("host rollback", "gemini --yes").expect("rolled-back");
        for line in ["remove gemini", "pin gemini@1.1.0", "remove gemini"] {
            self.project.json(&format!("host {line} --yes")).ok();
        }
        self.time("host prune", "--quarantine --yes").expect("pruned");
    }

    fn gate(&mut self) {
        stand_in::install(
            &self.project,
            self.project.user_lock(),
            "codex",
            stand_in::tested_version("codex"),
        );
        self.time("gate install", "");
        self.run("launch", stand_in::launch(&self.project, "codex", "true"));
        self.time("gate check", "-- cargo test");
        let payload = self.project.payload("Bash", json!({ "command": "cargo test" }));
        self.note("agent-hook", |project| {
            feed(project.command("agent-hook").stdin(std::process::Stdio::piped()).spawn().unwrap(), payload)
        });
        let denial = self.project.stops("rm notes.txt", "files.unsaved");
        let approve = format!("gate approve {}", quoted_after(&denial, "`mainframe gate approve ").unwrap());
        self.time("gate pending", "");
        self.note("gate approve", |project| system::at_terminal(project.command(&approve), "y"));
        self.project.passes("rm notes.txt");
        for name in ["gate undo", "gate log", "gate status", "gate rules"] {
            self.time(name, "");
        }
    }

    fn runtime(&mut self) {
        self.time("exec", "-- true");
        let job = self.project.run("exec --background -- sleep 60").ok().stdout;
        self.time("jobs list", "");
        self.time("jobs logs", &job);
        self.time("jobs kill", &job).expect("killed");
        for line in [
            "init",
            "checkpoint plan next",
            "get plan",
            "discovery something",
            "progress task 1/2",
            "find next",
            "context",
            "handoff",
            "export",
            "list",
            "compact",
            "close",
            "cleanup --older-than 0s",
        ] {
            let (verb, arguments) = line.split_once(' ').unwrap_or((line, ""));
            self.time(&format!("awm {verb}"), arguments);
        }
        for (name, arguments) in [("version", ""), ("completions", "bash"), ("shell-init", "bash")] {
            self.time(name, arguments);
        }
    }

    fn releases(&mut self, [older, newer]: &[Packed; 2]) {
        self.time("release pack", "--out ../dist").expect("packed");
        self.run("get-mainframe.sh", self.project.bootstrap(older)).expect("installed");
        self.run("upgrade", self.project.upgrade(newer)).expect("upgraded");
        for (name, consent) in [
            ("upgrade --rollback", "--yes"),
            ("upgrade --recover", "--yes"),
            ("doctor", ""),
            ("uninstall", "--yes"),
        ] {
            self.run(name, self.project.installed(&format!("{name} {consent}")));
        }
    }
}

fn text(value: &Value) -> String {
    value.as_str().unwrap().into()
}
