use std::path::PathBuf;

use semver::Version;

use crate::host::Host;
use crate::{Code, Fault, VERSION};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{host} {version} is not installed")]
    NotInstalled { host: Host, version: Version },
    #[error("there is no `{command}` on PATH outside the project")]
    NotOnPath { host: Host, command: String },
    #[error("{path} is a wrapper, and the hook can only be added to the script that it starts")]
    Wrapper { host: Host, path: PathBuf },
    #[error("{host} {version} is older than {minimum}, the first version known to run the gate's hook")]
    TooOld { host: Host, version: Version, minimum: Version },
    #[error("`{argument}` would let tool calls past the gate")]
    Argument { argument: String },
    #[error("`{key}` in {origin} would let tool calls past the gate")]
    Setting { key: String, origin: String },
    #[error("{origin} cannot be used: {problem}")]
    Settings { origin: String, problem: String },
    #[error("`{command}` would change the installation behind mainframe's back")]
    Updater { host: Host, command: String },
    #[error("{host} did not accept the gate's hook: {problem}")]
    HookRejected { host: Host, problem: String },
    #[error("{host}'s own sandbox needs namespaces, which `--sandbox` denies, so every command would fail")]
    OwnSandbox { host: Host, off: String },
    #[error("{program} did not answer as expected: {problem}")]
    NoAnswer { program: PathBuf, problem: String },
    #[error("this host needs Node {major} or later, and there is no `node` on PATH")]
    NoNode { major: u32 },
    #[error("{path} is Node {version}, and this host needs {major} or later")]
    OldNode { path: PathBuf, version: Version, major: u32 },
    #[error("{path} is not trusted to run a host: {reason}")]
    UntrustedNode { path: PathBuf, reason: &'static str },
    #[error("the seal needs one of these, changeable only by root: {wanted}")]
    NoSystemTool { wanted: String },
    #[error("{path} is not UTF-8, so it cannot be put into a host's settings")]
    NotUnicode { path: PathBuf },
    #[error("{path} is missing or is not mainframe-gate {VERSION}")]
    NoGate { path: PathBuf },
    #[error("{path} is not the gate that this mainframe is pinned to")]
    GateChanged { path: PathBuf },
    #[error("cannot start {program}: {cause}")]
    Start { program: PathBuf, cause: std::io::Error },
}

impl Fault for Error {
    fn code(&self) -> Code {
        match self {
            Self::NotInstalled { .. } | Self::NotOnPath { .. } => Code::HostMissing,
            Self::TooOld { .. } => Code::HostTooOld,
            Self::Argument { .. } | Self::Setting { .. } => Code::HookDisabled,
            Self::Settings { .. } => Code::HostSettingsInvalid,
            Self::Updater { .. } => Code::HostUpdater,
            Self::HookRejected { .. } | Self::Wrapper { .. } => Code::HookRejected,
            Self::NoNode { .. } | Self::OldNode { .. } => Code::NodeMissing,
            Self::UntrustedNode { .. } => Code::NodeUntrusted,
            Self::NoSystemTool { .. } | Self::NotUnicode { .. } => Code::SealUnavailable,
            Self::OwnSandbox { .. } => Code::SandboxConflict,
            Self::NoGate { .. } => Code::GateMissing,
            Self::GateChanged { .. } => Code::Corrupt,
            Self::NoAnswer { .. } | Self::Start { .. } => Code::StartFailed,
        }
    }

    fn suggestion(&self) -> String {
        match self {
            Self::NotInstalled { host, .. } => format!("Run `mainframe host install {host} --download`."),
            Self::NotOnPath { host, .. } | Self::Wrapper { host, .. } => {
                format!("Run `mainframe host install {host} --download`, and launch that copy.")
            }
            Self::TooOld { host, .. } | Self::Updater { host, .. } => {
                format!("Move to another version with `mainframe host update {host}`.")
            }
            Self::OwnSandbox { host, off } => {
                format!(
                    "Use one of the two: leave out `--sandbox`, or run `mainframe launch {host} --sandbox -- {off}`."
                )
            }
            Self::Argument { .. } => "Launch without it.".into(),
            Self::Setting { origin, .. }
                if origin.starts_with("/etc/") || origin.starts_with("/Library/") =>
            {
                "Ask this machine's administrator to remove that setting.".into()
            }
            Self::Setting { .. } => "Remove that setting, then launch again.".into(),
            Self::Settings { .. } => "Correct it, then launch again.".into(),
            Self::HookRejected { host, .. } => {
                format!(
                    "If its version is untested, run `mainframe host rollback {host}` or upgrade mainframe. \
                 If a path is named, point XDG_STATE_HOME at a plainer one."
                )
            }
            Self::NoNode { major } | Self::OldNode { major, .. } => {
                format!("Install Node {major} or later, and put it first on PATH.")
            }
            Self::UntrustedNode { .. } => {
                "Put a Node from the system, a package manager or a version manager first on PATH.".into()
            }
            Self::NoSystemTool { .. } => "Install the system's shell and coreutils.".into(),
            Self::NotUnicode { .. } => "Point XDG_DATA_HOME and XDG_STATE_HOME at other folders.".into(),
            Self::NoGate { .. } => "Build both executables with `cargo install --path .`.".into(),
            Self::GateChanged { .. } => "Run `mainframe doctor`.".into(),
            Self::NoAnswer { .. } | Self::Start { .. } => {
                "Check that it runs on this machine; `mainframe doctor` may say why not.".into()
            }
        }
    }
}
