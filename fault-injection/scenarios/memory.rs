//! `mainframe awm`: every acknowledged entry is there, once.

use super::{DEFAULT, Repeat, Scenario, Stage, mainframe};

pub const SCENARIOS: &[Scenario] = &[
    Scenario {
        name: "memory, first append",
        prepare: |_| mainframe("awm checkpoint plan first --session work"),
        new: "checkpoint plan=first",
        repeat: Repeat::Adds,
        is_quick: true,
        ..DEFAULT
    },
    Scenario {
        name: "memory, append after a torn one",
        prepare: |stage| {
            stage.remember(&["discovery one"]);
            let log = stage.sandbox.home.join(".local/state/mainframe/memory/work/log");
            let line = std::fs::read(&log).unwrap();
            stage.sandbox.write(log, [&line, &line[..line.len() - 2]].concat());
            mainframe("awm discovery two --session work")
        },
        old: "discovery one",
        new: "discovery one, discovery two",
        repeat: Repeat::Adds,
        is_quick: true,
        ..DEFAULT
    },
    Scenario {
        name: "memory, compaction",
        prepare: |stage| {
            stage.remember(&["checkpoint plan first", "discovery one", "checkpoint plan second"]);
            mainframe("awm compact --session work")
        },
        old: "checkpoint plan=first, checkpoint plan=second, discovery one",
        new: "checkpoint plan=second, discovery one",
        is_quick: true,
        ..DEFAULT
    },
    Scenario {
        name: "memory, cleanup",
        prepare: |stage| {
            stage.remember(&["discovery one", "close"]);
            mainframe("awm cleanup --older-than 0s")
        },
        old: "discovery one",
        needs_no_space: true,
        is_quick: true,
        ..DEFAULT
    },
];

impl Stage {
    fn remember(&self, lines: &[&str]) {
        for line in lines {
            self.sandbox.json(&format!("awm {line} --session work")).ok();
        }
    }
}
