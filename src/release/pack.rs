//! `release pack`: this executable and the gate beside it, as the files of an origin.
//!
//! Nothing of the machine, the user or the clock goes in, so the same executables give the same bytes.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use flate2::Compression;
use flate2::write::GzEncoder;
use tar::{EntryType, Header};

use super::checksums::Sha256;
use super::{EXECUTABLE, Error, GATE, MANIFEST, SCRIPT, VERSION_FILE, health, naming, stable_version};
use crate::activity::Activity;
use crate::archive::limits::COMPRESSED_BYTES;
use crate::disk::{self, Dir, File};
use crate::operation::Outcome;
use crate::platform::Platform;
use crate::{Result, VERSION, interrupt};

const SCRIPT_TEXT: &str = include_str!("../../bootstrap/get-mainframe.sh");

/// The gate that was built or shipped with this executable.
pub fn gate_beside() -> Result<PathBuf> {
    Ok(own_path()?.with_file_name("mainframe-gate"))
}

fn own_path() -> Result<PathBuf> {
    let path = std::env::current_exe().and_then(|path| path.canonicalize());
    Ok(path.map_err(|cause| disk::Error::io("find", "this executable", cause))?)
}

/// A static executable suits either libc, so `platform` can say which name it gets.
pub fn pack(out: &Path, platform: Option<Platform>, activity: &Activity) -> Result<Outcome<'static>> {
    let (version, gate) = (stable_version(VERSION)?, gate_beside()?);
    activity.facts().version = Some(version.to_string());
    health::check_gate(&gate)?;
    let platform = platform.unwrap_or_else(Platform::current);
    let read = |path: PathBuf| -> Result<Vec<u8>> {
        let file = File::open(&path)?;
        if !Platform::of_executable(&file)?.contains(&platform) {
            return Err(Error::WrongPlatform { path, platform }.into());
        }
        Ok(file.read_to_end(COMPRESSED_BYTES)?)
    };
    let mut members = vec![
        (VERSION_FILE, 0o644, format!("{version}\n").into_bytes()),
        (EXECUTABLE, 0o755, read(own_path()?)?),
        (GATE, 0o755, read(gate)?),
    ];
    let manifest: String =
        members.iter().map(|(path, _, content)| Sha256::of(content).record(path)).collect();
    members.insert(0, (MANIFEST, 0o644, manifest.into_bytes()));

    let name = naming::archive_name(&version, platform);
    let archive = compress(&naming::stem(&version, platform), &members)
        .map_err(|cause| disk::Error::io("write", out.join(&name), cause))?;
    let digest = Sha256::of(&archive);
    let files = [
        (name.clone(), 0o644, archive),
        (naming::checksum_name(&name), 0o644, digest.record(&name).into_bytes()),
        (SCRIPT.into(), 0o755, SCRIPT_TEXT.into()),
    ];
    interrupt::check()?;
    let folder = Dir::create_path(out)?;
    let is_there = |(name, _, content): &(String, u32, Vec<u8>)| {
        folder.read(name, COMPRESSED_BYTES).is_ok_and(|there| there == *content)
    };
    let mut result = "already-packed";
    for file in files.iter().filter(|file| !is_there(file)) {
        let (name, mode, content) = file;
        activity.commit(|| Ok(folder.replace_file(name, content, *mode)?), || !is_there(file))?;
        result = "packed";
    }
    folder.sync_upwards()?;

    let paths = files.map(|(name, ..)| folder.join(name).display().to_string());
    let mut outcome = Outcome::new(result, format!("mainframe {version} is packed for {platform}"));
    outcome.lines.extend(paths.iter().map(|path| format!("  {path}")));
    Ok(outcome.with("platform", platform).with("sha256", digest).with("files", paths))
}

fn compress(top: &str, members: &[(&str, u32, Vec<u8>)]) -> io::Result<Vec<u8>> {
    let mut tar = tar::Builder::new(Vec::new());
    for (path, mode, content) in members {
        let mut header = Header::new_ustar();
        header.set_entry_type(EntryType::Regular);
        header.set_mode(*mode);
        header.set_size(content.len() as u64);
        header.set_uid(0);
        header.set_gid(0);
        header.set_mtime(0);
        tar.append_data(&mut header, format!("{top}/{path}"), content.as_slice())?;
    }
    // In one write: the compressor's output depends on how its input is cut.
    let mut gzip = GzEncoder::new(Vec::new(), Compression::default());
    gzip.write_all(&tar.into_inner()?)?;
    gzip.finish()
}
