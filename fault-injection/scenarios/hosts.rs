//! The `host` commands, on three-file packages.

use super::{DEFAULT, Repeat, Scenario, Stage, mainframe};
use crate::oracle::Commit;
use crate::rig::scratch;
use crate::support::sandbox::{executable, tamper};
use crate::support::{Registry, Release};
use crate::tree::{Content, Node, Tree};

const HOST: &str = "claude-code";

pub const SCENARIOS: &[Scenario] = &[
    Scenario {
        name: "install from a folder",
        prepare: |stage| {
            stage.sandbox.pin(&Release::new(HOST, "1.0.0"));
            mainframe(&format!("host install {HOST} {} --yes", stage.folder("1.0.0")))
        },
        old: "pin claude-code 1.0.0",
        new: "pin claude-code 1.0.0, store claude-code 1.0.0",
        is_quick: true,
        ..DEFAULT
    },
    Scenario {
        name: "install by download, in a project",
        prepare: |stage| {
            stage.enter_project();
            let release = stage.serve("1.0.0");
            stage.sandbox.write("mainframe.lock", release.lock());
            mainframe("host install --download --yes")
        },
        old: "pin claude-code 1.0.0",
        new: "pin claude-code 1.0.0, store claude-code 1.0.0",
        ..DEFAULT
    },
    Scenario {
        name: "install of the shipped pin",
        prepare: |stage| {
            let mut command = mainframe(&format!("host install {HOST} {} --yes", stage.folder("1.0.0")));
            command[0] = stage.ship(&Release::new(HOST, "1.0.0"));
            command
        },
        new: "pin claude-code 1.0.0, store claude-code 1.0.0",
        commit: Commit::At("/store/"),
        uncounted: Some("mainframe.lock"),
        ..DEFAULT
    },
    Scenario {
        name: "repair",
        prepare: |stage| {
            stage.update_to(&["1.0.0"]);
            let file = stage.sandbox.payload(HOST).join("lib/data.txt");
            tamper(&file, || stage.sandbox.write(&file, "edited"));
            mainframe(&format!("host install {HOST} {} --repair --yes", stage.folder("1.0.0")))
        },
        old: "pin claude-code 1.0.0, store damaged",
        new: "pin claude-code 1.0.0, quarantine damaged, store claude-code 1.0.0",
        is_quick: true,
        ..DEFAULT
    },
    Scenario {
        name: "remove",
        prepare: |stage| {
            stage.update_to(&["1.0.0"]);
            mainframe(&format!("host remove {HOST} --yes"))
        },
        old: "pin claude-code 1.0.0, store claude-code 1.0.0",
        new: "pin claude-code 1.0.0, quarantine claude-code 1.0.0",
        needs_no_space: true,
        is_quick: true,
        ..DEFAULT
    },
    Scenario {
        name: "restore",
        prepare: |stage| {
            stage.update_to(&["1.0.0"]);
            mainframe(&format!("host restore {HOST} --quarantine-id {} --yes", stage.remove()))
        },
        old: "pin claude-code 1.0.0, quarantine claude-code 1.0.0",
        new: "pin claude-code 1.0.0, store claude-code 1.0.0",
        is_quick: true,
        ..DEFAULT
    },
    Scenario {
        name: "prune",
        prepare: |stage| {
            stage.update_to(&["1.0.0"]);
            stage.remove();
            stage.enter_project();
            stage.run(&format!("host update {HOST} {} --project --yes", stage.folder("0.9.0")));
            stage.update_to(&["2.0.0", "3.0.0"]);
            std::fs::remove_file(stage.sandbox.cwd.join("mainframe.lock")).unwrap();
            mainframe("host prune --quarantine --yes")
        },
        old: "pin claude-code 3.0.0, quarantine claude-code 1.0.0, \
              store claude-code 0.9.0, store claude-code 2.0.0, store claude-code 3.0.0",
        new: "pin claude-code 3.0.0, store claude-code 2.0.0, store claude-code 3.0.0",
        commit: Commit::PartByPart,
        needs_no_space: true,
        is_quick: true,
        ..DEFAULT
    },
    Scenario {
        name: "pin, in a new lock",
        prepare: |stage| {
            stage.enter_project();
            stage.serve("1.0.0");
            mainframe(&format!("host pin {HOST}@1.0.0 --project --yes"))
        },
        new: "pin claude-code 1.0.0",
        ..DEFAULT
    },
    Scenario {
        name: "update from a folder, with its prune",
        prepare: |stage| {
            stage.update_to(&["1.0.0", "2.0.0"]);
            mainframe(&format!("host update {HOST} {} --yes", stage.folder("3.0.0")))
        },
        old: "pin claude-code 2.0.0, store claude-code 1.0.0, store claude-code 2.0.0",
        new: "pin claude-code 3.0.0, store claude-code 2.0.0, store claude-code 3.0.0",
        commit: Commit::At("mainframe.lock"),
        is_quick: true,
        ..DEFAULT
    },
    Scenario {
        name: "update by download, in an empty home",
        prepare: |stage| {
            stage.serve("1.0.0");
            mainframe(&format!("host update {HOST}@1.0.0 --yes"))
        },
        new: "pin claude-code 1.0.0, store claude-code 1.0.0",
        commit: Commit::At("mainframe.lock"),
        ..DEFAULT
    },
    Scenario {
        name: "rollback",
        prepare: |stage| {
            stage.update_to(&["1.0.0", "2.0.0"]);
            mainframe(&format!("host rollback {HOST} --yes"))
        },
        old: "pin claude-code 2.0.0, store claude-code 1.0.0, store claude-code 2.0.0",
        new: "pin claude-code 1.0.0, store claude-code 1.0.0, store claude-code 2.0.0",
        repeat: Repeat::Toggles,
        is_quick: true,
        ..DEFAULT
    },
    Scenario {
        name: "fetch",
        prepare: |stage| {
            let release = stage.serve("1.0.0");
            stage.sandbox.pin(&release);
            mainframe(&format!("host fetch {HOST} --to carried/packages"))
        },
        old: "pin claude-code 1.0.0",
        new: "pin claude-code 1.0.0, pin claude-code 1.0.0",
        commit: Commit::At("packages/mainframe.lock"),
        ..DEFAULT
    },
];

impl Stage {
    fn run(&self, line: &str) -> serde_json::Value {
        self.sandbox.json(line).ok().json()
    }

    /// The flag that names a folder with this version in it.
    fn folder(&self, version: &str) -> String {
        let folder = self.sandbox.root.join(version);
        Release::new(HOST, version).write_to(&folder);
        format!("--package-dir {}", folder.display())
    }

    /// A copy of the executable whose shipped lock has been overwritten with that of `release`.
    fn ship(&mut self, release: &Release) -> String {
        let shipped = include_str!("../../lock/mainframe.lock");
        let lock = format!("{:\n<1$}", release.lock(), shipped.len());
        let mut bytes = std::fs::read(executable("mainframe")).unwrap();
        let start = memchr::memmem::find(&bytes, shipped.as_bytes()).unwrap();
        bytes[start..][..lock.len()].copy_from_slice(lock.as_bytes());
        let folder = self.programs.insert(tempfile::tempdir_in(scratch()).unwrap()).path();
        Tree([("mainframe".into(), Node { mode: 0o700, content: Content::File(bytes) })].into())
            .write(folder);
        folder.join("mainframe").display().to_string()
    }

    fn serve(&mut self, version: &str) -> Release {
        let registry = self.registry.insert(Registry::start());
        self.sandbox.configure(registry, "");
        // Reading the system's trust store would take most of each run.
        let roots = self.sandbox.config().join("ca.pem").display().to_string();
        self.sandbox.env.insert("SSL_CERT_FILE".into(), roots);
        registry.release(HOST, version)
    }

    fn update_to(&self, versions: &[&str]) {
        for version in versions {
            self.run(&format!("host update {HOST} {} --yes", self.folder(version)));
        }
    }

    /// Gives the quarantine ID.
    fn remove(&self) -> String {
        self.run(&format!("host remove {HOST} --yes"))["quarantine_id"].as_str().unwrap().into()
    }

    fn enter_project(&mut self) {
        self.sandbox.cwd = self.sandbox.home.join("project");
        std::fs::create_dir_all(self.sandbox.cwd.join(".git")).unwrap();
    }
}
