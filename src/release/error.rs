use std::path::{Path, PathBuf};

use semver::Version;

use super::{SCRIPT, checksums, contents, health};
use crate::net::BadUrl;
use crate::platform::Platform;
use crate::store::GenerationName;
use crate::text::shell_word;
use crate::{Code, Fault, VERSION};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("`{text}` is not a version such as 1.2.3")]
    NotAVersion { text: String },
    #[error("{version} is not a stable version")]
    Prerelease { version: Version },
    #[error("{to} is older than the installed {from}")]
    Downgrade { from: Version, to: Version },
    #[error("no release is installed for this user; this executable was put in place by other means")]
    NotInstalled,
    #[error("there is no previous release")]
    NoPrevious,
    #[error("no origin is given, and none is remembered")]
    NoOrigin,
    #[error("--from: {0}")]
    BadOrigin(BadUrl),
    #[error("{0}")]
    Origin(crate::Error),
    #[error("HOME is not set, so there is no default folder for the command")]
    NoHome,
    #[error("{origin} has no {file}")]
    NotAtOrigin { origin: String, file: String },
    #[error("{file} is refused: {mistake}")]
    Checksum { file: String, mistake: checksums::Mistake },
    #[error("the archive of mainframe {version} is refused: {flaw}")]
    Contents { version: Version, flaw: contents::Flaw },
    #[error("the public key is not a minisign key")]
    BadKey,
    #[error("this installation trusts another public key")]
    OtherKey,
    #[error("a public key is set, but the origin has no {file}")]
    Unsigned { file: String },
    #[error("the signature of {archive} is refused: {cause}")]
    BadSignature { archive: String, cause: minisign_verify::Error },
    #[error("{path} is not mainframe's link")]
    ForeignFile { path: PathBuf },
    #[error("the command is already installed as {link}")]
    OtherBinDir { link: PathBuf },
    #[error("mainframe {version} did not pass its health check: `{command}` {symptom}")]
    Unhealthy { version: Version, command: &'static str, symptom: health::Symptom },
    #[error("{path} is not the gate of mainframe {VERSION}: `--version` {symptom}")]
    WrongGate { path: PathBuf, symptom: health::Symptom },
    #[error("{path} is not an executable for {platform}")]
    WrongPlatform { path: PathBuf, platform: Platform },
    #[error("{} {} is running", name.payload(), name.version())]
    AgentRunning { name: GenerationName },
    #[error("another process changed the installation while this command ran")]
    Overtaken,
    #[error("{cause}")]
    JournalDamaged { journal: PathBuf, cause: String },
    #[error("{journal} describes another installation than the install receipt does")]
    JournalMismatch { journal: PathBuf },
    #[error("{path} was replaced while an install or upgrade was unfinished")]
    Replaced { path: PathBuf, journal: PathBuf },
    #[error(
        "an install of mainframe {version} is unfinished, with another archive, folder or key than this one"
    )]
    OtherInstallPending { version: Version, executable: PathBuf },
}

impl Fault for Error {
    fn code(&self) -> Code {
        match self {
            Self::NotAVersion { .. } | Self::NoOrigin | Self::BadOrigin(_) | Self::BadKey => Code::Usage,
            Self::Prerelease { .. } => Code::Prerelease,
            Self::Downgrade { .. } => Code::Downgrade,
            Self::NotInstalled => Code::NotInstalled,
            Self::NoPrevious => Code::NoPreviousRelease,
            Self::Origin(error) => error.code(),
            Self::NoHome => Code::HomeMissing,
            Self::NotAtOrigin { .. } => Code::PackageNotFound,
            Self::Checksum { .. } => Code::ChecksumInvalid,
            Self::Contents { flaw: contents::Flaw::Digest(_), .. } => Code::PackageIntegrity,
            Self::Contents { .. } => Code::PackageArchive,
            Self::Unsigned { .. } => Code::SignatureMissing,
            Self::BadSignature { .. } => Code::SignatureInvalid,
            Self::ForeignFile { .. } => Code::ForeignFile,
            Self::OtherKey | Self::OtherBinDir { .. } | Self::Overtaken => Code::InstallConflict,
            Self::Unhealthy { .. } | Self::WrongGate { .. } => Code::HealthCheck,
            Self::WrongPlatform { .. } => Code::PlatformUnsupported,
            Self::AgentRunning { .. } => Code::InUse,
            Self::JournalDamaged { .. } | Self::JournalMismatch { .. } => Code::JournalInvalid,
            Self::Replaced { .. } => Code::PathReplaced,
            Self::OtherInstallPending { .. } => Code::JournalPending,
        }
    }

    fn suggestion(&self) -> String {
        let word = |path: &Path| shell_word(&path.to_string_lossy()).into_owned();
        match self {
            Self::NotAVersion { .. } | Self::Prerelease { .. } => "Name a stable release, as X.Y.Z.".into(),
            Self::Downgrade { .. } => "Add `--allow-downgrade` if you mean it.".into(),
            Self::NotInstalled => format!("Run `sh {SCRIPT} --release-version X.Y.Z --from DIR|URL`."),
            Self::NoPrevious => "Name one: `mainframe upgrade --version X.Y.Z --allow-downgrade`.".into(),
            Self::NoOrigin | Self::BadOrigin(_) => "Give `--from` a folder or an HTTPS URL.".into(),
            Self::Origin(_) => {
                "Check the URLs of the origin and of any proxy. An origin is never sent a token.".into()
            }
            Self::NoHome => "Set HOME, or add `--bin-dir DIR`.".into(),
            Self::NotAtOrigin { .. } => "Check the version, or name another origin with `--from`.".into(),
            Self::Checksum { .. }
            | Self::Contents { .. }
            | Self::Unsigned { .. }
            | Self::BadSignature { .. } => "Tell the publisher, or name another origin with `--from`.".into(),
            Self::BadKey => "Give `--public-key` the second line of the publisher's minisign.pub.".into(),
            Self::OtherKey | Self::OtherBinDir { .. } => {
                "Leave that option out, or run `mainframe uninstall` first; it keeps your data.".into()
            }
            Self::ForeignFile { path } => {
                format!("Move it away (`mv {0} {0}.old`), then try again.", word(path))
            }
            Self::Unhealthy { symptom: health::Symptom::Hang(_), .. } => {
                "Choose another version, or on a slow machine add `--health-timeout 5m`.".into()
            }
            Self::Unhealthy { .. } => "Choose another version, or mend what the check reports.".into(),
            Self::WrongGate { .. } => "Build both executables together: `cargo build --release`.".into(),
            Self::WrongPlatform { .. } => "Name the platform that it was built for with `--platform`.".into(),
            Self::AgentRunning { .. } => "Quit that agent, then run the command again.".into(),
            Self::Overtaken => "Look at `mainframe doctor`, then run the command again.".into(),
            Self::JournalDamaged { journal, .. } | Self::JournalMismatch { journal } => {
                format!("Run `rm {}`, then `mainframe upgrade --recover --yes`.", word(journal))
            }
            Self::Replaced { journal, .. } => {
                format!("If you replaced it yourself, run `rm {}`, then the command again.", word(journal))
            }
            Self::OtherInstallPending { executable, .. } => {
                format!(
                    "Repeat the first command, or end it with `{} upgrade --recover --yes`.",
                    word(executable)
                )
            }
        }
    }
}
