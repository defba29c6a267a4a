//! The stable error codes. A test keeps `docs/errors.md` equal to this table.

macro_rules! codes {
    ($($variant:ident $name:literal $meaning:literal)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Code {
            $(#[doc = $meaning] $variant),*
        }

        impl Code {
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $name),*
                }
            }

            pub fn meaning(self) -> &'static str {
                match self {
                    $(Self::$variant => $meaning),*
                }
            }
        }
    };
}

codes! {
    Usage "usage" "The command line is wrong."
    ConsentRequired "consent-required" "A change needs `--yes`, `--dry-run` or a terminal to ask on."
    Declined "declined" "The plan was shown and not accepted."
    Interrupted "interrupted" "A signal ended the command."
    HomeMissing "home-missing" "Neither `HOME` nor the XDG variables name an absolute folder."
    ConfigInvalid "config-invalid" "`config.toml`, or a file or variable that it names, cannot be used."
    FormatNewer "format-newer" "A stored file was written by a newer mainframe."
    RecordDamaged "record-damaged" "One of mainframe's own records cannot be read."
    Resources "resources" "The system refused a thread or a similar resource."

    NetworkPolicy "network-policy" "A request or a response broke the rules for its origin."
    NetworkTransfer "network-transfer" "The connection failed, or the server's response was not usable."
    NetworkAuth "network-auth" "The mirror or the proxy refused the credentials."
    PackageNotFound "package-not-found" "The origin or the folder does not have the package."
    PackageIntegrity "package-integrity" "An archive's bytes are not the pinned ones."
    PackageArchive "package-archive" "An archive is unsafe, malformed, over a limit or not the package it claims to be."

    LockInvalid "lock-invalid" "A `mainframe.lock` cannot be used."
    LockMissing "lock-missing" "The command needs a `mainframe.lock`, or an entry in one, and there is none."
    PlatformUnsupported "platform-unsupported" "The pin or the release has no package for this platform."
    MetadataInvalid "metadata-invalid" "The registry's metadata cannot be used."
    VersionNotFound "version-not-found" "No release has that version, or none is eligible."
    PinConflict "pin-conflict" "Another process moved the pin while this command ran."
    SignatureMissing "signature-missing" "The registry gives no signature for a package."
    SignatureInvalid "signature-invalid" "A signature does not verify."
    SignatureUnknownKey "signature-unknown-key" "A package is signed only with keys that are not trusted."
    SignatureExpiredKey "signature-expired-key" "A package was published after its signing key expired."
    NoPreviousPin "no-previous-pin" "There is nothing to roll back to, or its generation is gone."

    Corrupt "corrupt" "A generation differs from its receipt."
    InUse "in-use" "A running process holds the generation."
    TargetPresent "target-present" "A restore would replace an installed generation."
    QuarantineNotFound "quarantine-not-found" "No quarantine slot has that ID."
    QuarantineDamaged "quarantine-damaged" "The slot differs from its receipt."
    StalePin "stale-pin" "The slot holds another generation than the current pin's."

    CommandBlocked "command-blocked" "The gate stopped the command."
    ArgumentLimit "argument-limit" "A command has more arguments, or longer ones, than `exec` takes."
    OutsideWorkspace "outside-workspace" "`--cwd` is not a folder in a workspace."
    WorkspaceUnsafe "workspace-unsafe" "A folder that would be writable holds mainframe's own files."
    ConfinementUnavailable "confinement-unavailable" "The kernel cannot enforce what was asked for."
    ProgramNotStarted "program-not-started" "The program is missing, or could not be started as asked."
    JobNotFound "job-not-found" "No job has that ID."
    JobNotStopped "job-not-stopped" "The job could not be ended."

    SessionNotFound "session-not-found" "No working-memory session has that ID."
    SessionClosed "session-closed" "The session takes no writes until it is reopened."
    EntryNotFound "entry-not-found" "The session has no entry with that key."
    EntryTooLarge "entry-too-large" "An entry is over 64 KiB."
    EntryNotText "entry-not-text" "An entry is not UTF-8."
    NotInstalled "not-installed" "No release was installed by the bootstrap script, so there is none to switch from."
    Prerelease "prerelease" "The release is not a stable version."
    Downgrade "downgrade" "The release is older than the installed one, and `--allow-downgrade` is missing."
    NoPreviousRelease "no-previous-release" "There is no release to roll back to."
    ChecksumInvalid "checksum-invalid" "A release's `.sha256` is not exactly one record for its archive."
    ForeignFile "foreign-file" "Something else is where the `mainframe` link belongs."
    HealthCheck "health-check" "A release's executable failed, hung or gave another version."
    InstallConflict "install-conflict" "The installation has another folder or key, or changed while the command ran."
    JournalPending "journal-pending" "Another install was cut short, and has to be resumed or recovered first."
    JournalInvalid "journal-invalid" "The journal is damaged, or does not agree with the install receipt."
    PathReplaced "path-replaced" "The data root or the link is not the one that the journal recorded."

    Disk "disk" "A file system call failed."
    DiskFull "disk-full" "The disk or the quota is full."
    DiskReadOnly "disk-read-only" "The file system is read-only, or this user may not write there."
    UnsafePath "unsafe-path" "A path has the wrong owner, mode or type, or is a link or a mount."

    HostMissing "host-missing" "The host to launch is not installed, or not on PATH."
    HostTooOld "host-too-old" "The host is older than the first version known to run the gate's hook."
    HostUpdater "host-updater" "The arguments ask the host to change its own installation."
    HostSettingsInvalid "host-settings-invalid" "Settings that decide whether the hook runs cannot be read."
    HookDisabled "hook-disabled" "An argument or a setting would let tool calls past the gate."
    HookRejected "hook-rejected" "The hook cannot be registered with this copy of the host."
    NodeMissing "node-missing" "A JavaScript host needs Node, or a newer one."
    NodeUntrusted "node-untrusted" "The Node on PATH is in the project, a wrapper, or in an unknown place."
    GateMissing "gate-missing" "There is no `mainframe-gate` of this version beside `mainframe`."
    SealUnavailable "seal-unavailable" "The system's shell or hash tool is missing, or a path is not UTF-8."
    SandboxConflict "sandbox-conflict" "The host's own sandbox cannot start inside `launch --sandbox`."
    StartFailed "start-failed" "A program could not be started, or did not answer."

    PolicyInvalid "policy-invalid" "A `policy.toml` has a mistake."
    DenialNotFound "denial-not-found" "No denial of the last day has that ID."
    CopiesNotFound "copies-not-found" "No saved copies have that ID."
    UndoOccupied "undo-occupied" "A saved file was not brought back, because another one has its name."
}
