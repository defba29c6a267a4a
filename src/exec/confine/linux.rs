//! Hands the bounds to Landlock and seccomp.

use std::os::fd::{AsFd, BorrowedFd};
use std::path::PathBuf;

use landlock::{
    ABI, AccessFs, LandlockStatus, PathBeneath, Ruleset, RulesetAttr, RulesetCreatedAttr, RulesetError,
    RulesetStatus, path_beneath_rules,
};
use rustix::fs::{self, FileType, OFlags};

use super::{Enforced, Error, Network, filter};

/// They keep nothing, or are terminals.
const DEVICES: [&str; 8] = [
    "/dev/null",
    "/dev/zero",
    "/dev/full",
    "/dev/random",
    "/dev/urandom",
    "/dev/tty",
    "/dev/ptmx",
    "/dev/pts",
];

pub(super) fn restrict(writable: &[PathBuf], network: Network) -> Result<Enforced, Error> {
    let landlock = bound_writes(writable).map_err(|cause| Error::Kernel(cause.into()))?;
    let seccomp = filter::program(network).is_some_and(|program| seccompiler::apply_filter(&program).is_ok());
    Ok(Enforced { landlock, seccomp })
}

/// The Landlock version that took effect.
fn bound_writes(writable: &[PathBuf]) -> Result<Option<u32>, RulesetError> {
    let every_write = AccessFs::from_write(ABI::V3);
    // A device node made in the workspace would lead to the whole disk.
    let granted = every_write & !(AccessFs::MakeBlock | AccessFs::MakeChar);
    let content = AccessFs::WriteFile | AccessFs::Truncate;
    let mut rules = Ruleset::default()
        .handle_access(every_write)?
        .create()?
        .add_rules(path_beneath_rules(writable, granted))?
        .add_rules(path_beneath_rules(DEVICES, content))?;
    // `> /dev/stderr` opens the file behind the stream anew.
    for stream in [std::io::stdout().as_fd(), std::io::stderr().as_fd()] {
        if is_named_output(stream) {
            rules = rules.add_rule(PathBeneath::new(stream, content))?;
        }
    }
    let status = rules.restrict_self()?;
    Ok(match status.landlock {
        LandlockStatus::Available { effective_abi, .. } if status.ruleset != RulesetStatus::NotEnforced => {
            Some(effective_abi as u32)
        }
        _ => None,
    })
}

/// Landlock takes no rule for a pipe, a socket or a file in memory, and does not bound them either.
fn is_named_output(stream: BorrowedFd<'_>) -> bool {
    let is_named = |stat: fs::Stat| {
        let kind = FileType::from_raw_mode(stat.st_mode);
        stat.st_nlink > 0 && matches!(kind, FileType::RegularFile | FileType::CharacterDevice)
    };
    fs::fstat(stream).is_ok_and(is_named)
        && fs::fcntl_getfl(stream).is_ok_and(|flags| flags.intersects(OFlags::WRONLY | OFlags::RDWR))
}
