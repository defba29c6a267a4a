//! The peers, and how each installer is made to install one archive, cold and with scripts off.

use std::fmt;
use std::path::PathBuf;
use std::process::Command;

use serde_json::json;

use crate::measure::{Usage, on_path, usage};
use crate::support::registry::LONG_AGO;
use crate::support::sandbox::executable;
use crate::support::{Registry, Release, Sandbox, real, words};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Installer {
    Mainframe,
    Bun,
    Pnpm,
    Npm,
}

impl fmt::Display for Installer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&format!("{self:?}").to_lowercase())
    }
}

/// Gets whatever is not in the cache yet.
pub fn fetch() {
    let _ = Installer::ALL.map(Installer::program);
    guard_script();
}

fn guard_script() -> PathBuf {
    real::npm_install("cc-safety-net@2.4.5").join("cc-safety-net")
}

/// cc-safety-net as Claude Code's hook.
pub fn guard(sandbox: &Sandbox) -> Command {
    let mut node = sandbox.program(on_path("node"));
    node.arg(guard_script()).args(["hook", "--claude-code"]);
    node
}

/// Serves each host's payload package alone, so that every installer gets the same one archive.
pub fn registry(hosts: &[Release]) -> Registry {
    let registry = Registry::start();
    for release in hosts {
        let version = &release.package_version;
        registry.publish(release, LONG_AGO);
        registry.edit(&release.package, |packument| {
            packument["versions"] = json!({ version: packument["versions"][version] });
            packument["dist-tags"] = json!({ "latest": version });
        });
    }
    registry
}

impl Installer {
    pub const ALL: [Self; 4] = [Self::Mainframe, Self::Bun, Self::Pnpm, Self::Npm];

    /// The native executables, without the launchers that their packages put in front.
    fn program(self) -> PathBuf {
        match self {
            Self::Mainframe => executable("mainframe"),
            Self::Bun => {
                real::npm_install("@oven/bun-linux-x64@1.5").with_file_name("@oven/bun-linux-x64/bin/bun")
            }
            Self::Pnpm => real::npm_install("pnpm@12.31").with_file_name("@pnpm/exe.linux-x64/pnpm"),
            Self::Npm => "npm".into(),
        }
    }

    pub fn install(self, registry: &Registry, release: &Release) -> Usage {
        let sandbox = Sandbox::using(registry);
        let (ca, spec) =
            (sandbox.root.join("ca.pem"), format!("{}@{}", release.package, release.package_version));
        sandbox.write(&ca, &registry.ca_pem);
        sandbox.write(
            ".npmrc",
            format!("registry={}/\ncafile={}\nupdate-notifier=false\n", registry.url, ca.display()),
        );
        sandbox.write("package.json", "{}");
        let arguments = match self {
            Self::Mainframe => format!("host install {} --download --yes", release.host),
            Self::Bun | Self::Pnpm => format!("add --ignore-scripts {spec}"),
            Self::Npm => format!("install --ignore-scripts --no-audit --no-fund {spec}"),
        };
        let mut command = sandbox.program(self.program());
        command.args(words(&arguments)).env("PATH", std::env::var("PATH").unwrap());
        let before = registry.state().body_bytes;
        let (measured, run) = usage(&command);
        run.ok();

        assert!(registry.state().body_bytes - before >= release.archive.len(), "{self:?} did not download");
        if self == Self::Mainframe {
            assert!(sandbox.state(release.host.name()).ends_with(" ready"));
        } else {
            let installed =
                sandbox.home.join("node_modules").join(&release.package).join(&release.entry_point);
            assert!(installed.metadata().unwrap().len() > 0, "{self:?} did not install");
        }
        measured
    }
}
