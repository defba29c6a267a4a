//! mainframe's own releases. Each has four small files, and starts the built executable.

use std::process::Command;

use super::{DEFAULT, Repeat, Scenario, Stage};
use crate::oracle::Commit;
use crate::oracle::layout::{POINTER, RECEIPT};
use crate::support::Run;
use crate::support::releases::Packed;
use crate::support::sandbox::tamper;
use crate::tracer::{Effect, Order, trace};

const RECOVERY: Scenario = Scenario {
    prelude: Some(Stage::kill_an_upgrade),
    old: "journal, runs release 2, store release 1, store release 2",
    new: "runs release 1, store release 1",
    commit: Commit::At(POINTER),
    ..DEFAULT
};

pub const SCENARIOS: &[Scenario] = &[
    Scenario {
        name: "bootstrap",
        prepare: |stage| words(&stage.sandbox.bootstrap(&Packed::small(1))),
        new: "runs release 1, store release 1",
        commit: Commit::At(RECEIPT),
        ..DEFAULT
    },
    Scenario {
        name: "bootstrap, to repair a release",
        prepare: |stage| {
            stage.install_releases(&[1]);
            let gate = stage.sandbox.link().canonicalize().unwrap().with_file_name("mainframe-gate");
            tamper(&gate, || stage.sandbox.write(&gate, "edited"));
            words(&stage.sandbox.bootstrap(&Packed::small(1)))
        },
        old: "runs release 1, store damaged",
        new: "quarantine damaged, runs release 1, store release 1",
        ..DEFAULT
    },
    Scenario {
        name: "upgrade, with its prune",
        prepare: |stage| {
            stage.install_releases(&[1, 2]);
            words(&stage.sandbox.upgrade(&Packed::small(3)))
        },
        old: "runs release 2, store release 1, store release 2",
        new: "runs release 3, store release 2, store release 3",
        commit: Commit::At(RECEIPT),
        ..DEFAULT
    },
    Scenario {
        name: "upgrade rollback",
        prepare: |stage| {
            stage.install_releases(&[1, 2]);
            words(&stage.sandbox.installed("upgrade --rollback --yes"))
        },
        old: "runs release 2, store release 1, store release 2",
        new: "runs release 1, store release 1, store release 2",
        commit: Commit::At(RECEIPT),
        repeat: Repeat::Toggles,
        ..DEFAULT
    },
    Scenario {
        name: "recovery by upgrade --recover",
        prepare: |stage| {
            stage.install_releases(&[1]);
            words(&stage.sandbox.installed("upgrade --recover --yes"))
        },
        ..RECOVERY
    },
    Scenario {
        name: "recovery by the next command",
        prepare: |stage| {
            stage.install_releases(&[1]);
            words(&stage.sandbox.installed("host prune --yes"))
        },
        is_reported: false,
        ..RECOVERY
    },
    Scenario {
        name: "uninstall",
        prepare: |stage| {
            stage.install_releases(&[1, 2]);
            super::mainframe("uninstall --yes")
        },
        old: "runs release 2, store release 1, store release 2",
        commit: Commit::PartByPart,
        needs_no_space: true,
        ..DEFAULT
    },
];

fn words(command: &Command) -> Vec<String> {
    let words = [command.get_program()].into_iter().chain(command.get_args());
    words.map(|word| word.to_str().unwrap().into()).collect()
}

impl Stage {
    fn install_releases(&self, digits: &[u8]) {
        for &digit in digits {
            Run::of(&mut self.sandbox.bootstrap(&Packed::small(digit))).ok();
        }
    }

    /// Leaves the pointer swapped and the receipt not yet replaced.
    fn kill_an_upgrade(&self) {
        let upgrade =
            trace(self.sandbox.upgrade(&Packed::small(2)), &self.sandbox.home, |step| match &step.effect {
                Effect::Rename { to, .. } if to.ends_with(RECEIPT) => Order::Kill,
                _ => Order::Proceed,
            });
        assert!(upgrade.was_killed, "{:?}", upgrade.run);
    }
}
