//! Reads a tar to its last byte, and passes on only members that are safe.

use std::io::Read;

use tar::{Entry, EntryType};

use super::error::Stop;
use super::names::{Names, within};
use super::pax::{self, Extension};
use super::{Flaw, limits};
use crate::interrupt;

const BLOCK: u64 = 512;
const EXPANDED: &str = "the expanded size in bytes";

pub struct Member {
    /// Below the top directory. Empty for that directory itself.
    pub path: String,
    pub is_folder: bool,
    pub executable: bool,
    pub size: u64,
    /// The files and folders that the archive has named so far, this one included.
    pub names_so_far: u64,
}

/// Calls `visit` with each member and its content, of which it may read as much as it likes.
pub fn walk(
    input: impl Read,
    mut visit: impl FnMut(Member, &mut dyn Read) -> Result<(), Stop>,
) -> Result<(), Stop> {
    let mut archive = tar::Archive::new(input);
    let mut names = Names::default();
    let (mut pax, mut long_name): (Option<Extension>, Option<Vec<u8>>) = (None, None);
    let mut expanded = 0;
    // Raw, because the crate would otherwise read extension records into memory without a limit.
    for entry in archive.entries().map_err(Flaw::from)?.raw(true) {
        interrupt::check()?;
        let mut entry = entry.map_err(Flaw::from)?;
        let (kind, size) = (entry.header().entry_type(), entry.size());
        let extension = if is_record(kind) { Extension::default() } else { pax.take().unwrap_or_default() };
        let long = long_name.take_if(|_| !is_record(kind));
        let names_disagree = matches!((&extension.path, &long), (Some(a), Some(b)) if a != b);
        let raw = extension.path.or(long).unwrap_or_else(|| entry.header().path_bytes().into());
        let member = String::from_utf8_lossy(&raw);

        within(
            &member,
            "the bytes in one member",
            extension.size.unwrap_or(0).max(size),
            limits::MEMBER_BYTES,
        )?;
        expanded = entry.raw_file_position() + size.next_multiple_of(BLOCK);
        within(&member, EXPANDED, expanded, limits::EXPANDED_BYTES)?;
        match kind {
            EntryType::XHeader if pax.is_none() => pax = Some(pax::parse(&record(&mut entry, &member)?)?),
            EntryType::GNULongName if long_name.is_none() => {
                let mut name = record(&mut entry, &member)?;
                name.pop_if(|last| *last == 0);
                long_name = Some(name);
            }
            // A global header may carry comments, but nothing that changes later members.
            EntryType::XGlobalHeader
                if pax::parse(&record(&mut entry, &member)?)? == Extension::default() =>
            {
                names.count(&member)?;
            }
            _ if is_record(kind) => return Err(Flaw::Record.into()),
            EntryType::Regular | EntryType::Continuous | EntryType::Directory if !extension.sparse => {
                let is_folder = kind.is_dir() || raw.ends_with(b"/");
                if names_disagree || extension.size.is_some_and(|s| s != size) || (is_folder && size > 0) {
                    return Err(Flaw::Ambiguous { member: member.into() }.into());
                }
                let executable = entry.header().mode().map_err(Flaw::from)? & 0o111 != 0;
                let path = names.admit(&raw, is_folder)?;
                visit(Member { path, is_folder, executable, size, names_so_far: names.total() }, &mut entry)?;
            }
            _ => {
                return Err(
                    Flaw::Kind { member: member.into(), kind: describe(kind, extension.sparse) }.into()
                );
            }
        }
    }
    if pax.is_some() || long_name.is_some() {
        return Err(Flaw::Record.into());
    }
    only_zeros(archive.into_inner(), "tar", expanded + BLOCK)
}

fn is_record(kind: EntryType) -> bool {
    matches!(kind, EntryType::XHeader | EntryType::XGlobalHeader | EntryType::GNULongName)
}

fn describe(kind: EntryType, sparse: bool) -> &'static str {
    match kind {
        _ if sparse => "a sparse file",
        EntryType::GNUSparse => "a sparse file",
        EntryType::Link => "a hard link",
        EntryType::Symlink => "a symbolic link",
        EntryType::GNULongLink => "a link",
        EntryType::Char | EntryType::Block => "a device",
        EntryType::Fifo => "a FIFO",
        _ => "of an unknown type",
    }
}

fn record(entry: &mut Entry<'_, impl Read>, member: &str) -> Result<Vec<u8>, Flaw> {
    within(member, "the bytes in a pax or long-name record", entry.size(), limits::RECORD_BYTES)?;
    let mut body = vec![0; entry.size() as usize];
    fill(entry, &mut body, member)?;
    Ok(body)
}

/// The `tar` crate ends a truncated member quietly.
pub fn fill(content: &mut dyn Read, buffer: &mut [u8], member: &str) -> Result<(), Flaw> {
    content.read_exact(buffer).map_err(|cause| match cause.kind() {
        std::io::ErrorKind::UnexpectedEof => Flaw::Truncated { member: member.into() },
        _ => cause.into(),
    })
}

pub fn only_zeros(mut rest: impl Read, layer: &'static str, mut counted: u64) -> Result<(), Stop> {
    let mut buffer = vec![0; 64 << 10];
    loop {
        interrupt::check()?;
        let count = rest.read(&mut buffer).map_err(Flaw::from)?;
        counted += count as u64;
        if count == 0 {
            return Ok(());
        }
        if buffer[..count].iter().fold(0, |all, byte| all | byte) != 0 {
            return Err(Flaw::Trailing { layer }.into());
        }
        if counted > limits::EXPANDED_BYTES {
            return Err(Flaw::OverLimit { what: EXPANDED, limit: limits::EXPANDED_BYTES }.into());
        }
    }
}
