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

    Disk "disk" "A file system call failed."
    DiskFull "disk-full" "The disk or the quota is full."
    DiskReadOnly "disk-read-only" "The file system is read-only, or this user may not write there."
    UnsafePath "unsafe-path" "A path has the wrong owner, mode or type, or is a link or a mount."

    PolicyInvalid "policy-invalid" "A `policy.toml` has a mistake."
    DenialNotFound "denial-not-found" "No denial of the last day has that ID."
    CopiesNotFound "copies-not-found" "No saved copies have that ID."
    UndoOccupied "undo-occupied" "A saved file was not brought back, because another one has its name."
}
