//! The hook command: it checks the gate and the frozen policy against the seal, and then runs the gate.
//!
//! The check is spelled out in the command itself, so there is no file whose change could skip it.

use std::os::unix::fs::MetadataExt;
use std::path::Path;

use serde::Serialize;

use super::Error;
use crate::gate::hook::{Bindings, DENIED, Format};

const SHELLS: [&str; 2] = ["/bin/sh", "/usr/bin/sh"];
const HASH_TOOLS: [&str; 5] = [
    "/usr/bin/sha256sum",
    "/bin/sha256sum",
    "/sbin/sha256sum",
    "/run/current-system/sw/bin/sha256sum",
    "/usr/bin/shasum -a 256",
];
const BROKEN: &str = "Blocked by mainframe: the gate or its policy has changed since this session began. \
                      Stop, and ask the user to run mainframe gate status and to launch again.";
const FAILED: &str = "Blocked by mainframe: the gate could not judge this call. \
                      Ask the user to run mainframe gate status.";

/// SHA-256 digests, in hex.
#[derive(Clone, Serialize)]
pub struct Seal {
    pub gate: String,
    pub policy: String,
}

/// The shell and the hash tool that check a seal.
#[derive(Serialize)]
pub struct Tools {
    pub shell: &'static str,
    pub hash: &'static str,
}

impl Tools {
    pub fn find() -> Result<Self, Error> {
        let first = |lines: &'static [&'static str]| {
            let program = |line: &'static str| Path::new(line.split(' ').next().unwrap_or(line));
            let found = lines.iter().copied().find(|line| is_roots(program(line)));
            found.ok_or_else(|| Error::NoSystemTool { wanted: lines.join(", ") })
        };
        Ok(Self { shell: first(&SHELLS)?, hash: first(&HASH_TOOLS)? })
    }
}

/// Whether only root can change what this path leads to.
fn is_roots(path: &Path) -> bool {
    // In a user namespace, root's files show another number.
    let root = Path::new("/").metadata().map_or(0, |found| found.uid());
    let is_safe = |path: &Path| {
        path.metadata().is_ok_and(|found| {
            let is_sticky_folder = found.is_dir() && found.mode() & 0o1000 != 0;
            [0, root].contains(&found.uid()) && (found.mode() & 0o022 == 0 || is_sticky_folder)
        })
    };
    path.canonicalize().is_ok_and(|target| path.ancestors().chain(target.ancestors()).all(is_safe))
}

pub struct Hook<'a> {
    pub format: Format,
    pub seal: &'a Seal,
    pub gate: &'a Path,
    pub policy: &'a Path,
    pub launch: &'a str,
    /// Variables to unset first.
    pub cleared: &'a [&'a str],
}

impl Hook<'_> {
    /// Every outcome but the gate's own pass ends in a reason on stderr and the denying status.
    ///
    /// The script is one line without single quotes or backslashes, so that any shell through which a
    /// host runs it reads it alike. Paths come as arguments, and reach the hash tool as descriptors.
    pub fn argv(&self, tools: &Tools) -> Result<Vec<String>, Error> {
        let (cleared, hash) = (self.cleared.join(" "), tools.hash);
        let script = format!(
            "unset {cleared}; unset -f echo test; gate=$3 opening=$5 closing=$6; \
             deny() {{ echo \"$opening$1$closing\"; echo \"$1\" >&2; exit {DENIED}; }}; \
             test $# -gt 6 && test -f \"$3\" && test -f \"$4\" && \
             found=$({hash} - /dev/fd/3 <\"$3\" 3<\"$4\") || found=; \
             case $found in \"$1  -\"?\"$2  /dev/fd/3\") ;; *) deny \"{BROKEN}\";; esac; \
             shift 6; \"$gate\" \"$@\"; \
             case $? in 0) ;; {DENIED}) exit {DENIED};; *) deny \"{FAILED}\";; esac"
        );
        // Copilot passes on only a reason that is inside its JSON.
        let denial = self.format.deny("REASON").stdout;
        let (opening, closing) = denial.trim_end().split_once("REASON").unwrap_or_default();
        let (gate, policy) = (text(self.gate)?, text(self.policy)?);
        let bindings = Bindings {
            format: Some(self.format),
            policy: Some(self.policy.into()),
            launch: Some(self.launch.into()),
        };
        let Seal { gate: gate_digest, policy: policy_digest } = self.seal;
        let start = [
            tools.shell,
            "-c",
            &script,
            "mainframe",
            gate_digest,
            policy_digest,
            gate,
            policy,
            opening,
            closing,
        ];
        Ok(start.into_iter().map(String::from).chain(bindings.arguments()).collect())
    }
}

/// Hosts take their settings as Unicode.
pub fn text(path: &Path) -> Result<&str, Error> {
    path.to_str().ok_or_else(|| Error::NotUnicode { path: path.into() })
}
