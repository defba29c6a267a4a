use std::path::PathBuf;

use semver::Version;

use super::{Host, LOCK_FILE};
use crate::platform::Platform;
use crate::text::shell_word;
use crate::{Code, Fault};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{host} {version} has no package for {platform}")]
    PlatformMissing { host: Host, version: Version, platform: Platform },
    #[error("{folder} has no {file}")]
    ArchiveMissing { folder: PathBuf, file: String, host: Host, other_pin: Option<Version> },
    #[error("the archive of {package} is refused: {problem}")]
    WrongPackage { package: String, problem: String },
    #[error("no host was named, and {why}")]
    NoHosts { why: String },
    #[error("no host was named, and {lock} pins none")]
    NoUserPins { lock: PathBuf },
    #[error("there is no folder {folder}")]
    NoFolder { folder: PathBuf },
    #[error("{folder} has no {LOCK_FILE}")]
    NotFetched { folder: PathBuf },
    #[error("{lock} does not pin {wanted}")]
    NotInFolder { lock: PathBuf, wanted: String },
    #[error("the current folder cannot be read, so there is no project")]
    NoProject,
    #[error("the registry's metadata for {package} cannot be used: {problem}")]
    Metadata { package: String, problem: String },
    #[error("the registry has no version {version} of {host}")]
    NoSuchVersion { host: Host, version: Version },
    #[error("no stable release of {host} is eligible{}", held.as_ref().map(|why| format!(": {why}")).unwrap_or_default())]
    NoEligibleVersion { host: Host, held: Option<String> },
    #[error("the pin of {host} became {now} while this command ran")]
    PinMoved { host: Host, now: Version },
    #[error("{host} has had no other pin installed under {lock}")]
    NoPreviousPin { host: Host, lock: PathBuf },
    #[error("the previous pin of {host} is {version}, but that is no longer installed")]
    PreviousGone { host: Host, version: Version, remedy: String },
    #[error("{host} is named twice, with different versions")]
    NamedTwice { host: Host },
}

impl Fault for Error {
    fn code(&self) -> Code {
        match self {
            Self::PlatformMissing { .. } => Code::PlatformUnsupported,
            Self::ArchiveMissing { .. } | Self::NoFolder { .. } => Code::PackageNotFound,
            Self::WrongPackage { .. } => Code::PackageArchive,
            Self::NoHosts { .. }
            | Self::NoUserPins { .. }
            | Self::NotFetched { .. }
            | Self::NotInFolder { .. }
            | Self::NoProject => Code::LockMissing,
            Self::Metadata { .. } => Code::MetadataInvalid,
            Self::NoSuchVersion { .. } | Self::NoEligibleVersion { .. } => Code::VersionNotFound,
            Self::PinMoved { .. } => Code::PinConflict,
            Self::NoPreviousPin { .. } | Self::PreviousGone { .. } => Code::NoPreviousPin,
            Self::NamedTwice { .. } => Code::Usage,
        }
    }

    fn suggestion(&self) -> String {
        let name_a_host = || format!("Name a host: {}.", Host::ALL.map(Host::name).join(", "));
        match self {
            Self::PlatformMissing { host, .. } | Self::NoSuchVersion { host, .. } => {
                format!("Pin a version that exists for it: `mainframe host pin {host}@VERSION`.")
            }
            Self::ArchiveMissing { folder, host, other_pin, .. } => {
                let folder = folder.to_string_lossy();
                let folder = shell_word(&folder);
                match other_pin {
                    Some(version) => format!(
                        "That folder has {version}. Adopt it with `mainframe host update {host} --package-dir {folder}`."
                    ),
                    None => format!("Fill the folder with `mainframe host fetch {host} --to {folder}`."),
                }
            }
            Self::WrongPackage { .. } => "Pin the version again, or choose another.".into(),
            Self::NoHosts { .. } => name_a_host(),
            Self::NoUserPins { .. } => format!("{} To update a project's pins, add `--project`.", name_a_host()),
            Self::NoFolder { .. } => "Give `--package-dir` the folder that holds the archives.".into(),
            Self::NotFetched { .. } => {
                "Name a folder that `mainframe host fetch` filled. For archives alone, use `mainframe host install`.".into()
            }
            Self::NotInFolder { .. } => {
                "Pin that version where there is a network, and run `mainframe host fetch` there.".into()
            }
            Self::NoProject => "Change to the project's folder.".into(),
            Self::Metadata { .. } => "Check the registry's URL, or try again later.".into(),
            Self::NoEligibleVersion { host, .. } => {
                format!("Name a version as `{host}@VERSION`, or lower `--min-age`.")
            }
            Self::PinMoved { .. } => "Run the command again if you still want the change.".into(),
            Self::NoPreviousPin { host, .. } => {
                format!(
                    "Name the version with `mainframe host update {host}@VERSION`. For a project's pin, add `--project`."
                )
            }
            Self::PreviousGone { remedy, .. } => format!("Run `{remedy}`."),
            Self::NamedTwice { .. } => "Name each host once.".into(),
        }
    }
}
