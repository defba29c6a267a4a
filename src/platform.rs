//! The six platforms, and which of them a machine or an executable is.

use std::fmt;
use std::path::Path;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::disk::{self, File};

/// Headers and the interpreter's name lie at the start of an executable.
const HEADER_BYTES: usize = 64 << 10;

/// In the order of their names, which is their order in a lock.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(into = "&str", try_from = "String")]
pub enum Platform {
    DarwinArm64,
    DarwinX64,
    LinuxArm64,
    LinuxArm64Musl,
    LinuxX64,
    LinuxX64Musl,
}

use Platform::{DarwinArm64, DarwinX64, LinuxArm64, LinuxArm64Musl, LinuxX64, LinuxX64Musl};

impl Platform {
    pub const ALL: [Self; 6] = [DarwinArm64, DarwinX64, LinuxArm64, LinuxArm64Musl, LinuxX64, LinuxX64Musl];

    pub fn name(self) -> &'static str {
        match self {
            DarwinArm64 => "darwin-arm64",
            DarwinX64 => "darwin-x64",
            LinuxArm64 => "linux-arm64",
            LinuxArm64Musl => "linux-arm64-musl",
            LinuxX64 => "linux-x64",
            LinuxX64Musl => "linux-x64-musl",
        }
    }

    /// The system shell decides, since this executable may be static or built against another libc.
    /// Where the shell is static or missing, the next system program does.
    pub fn current() -> Self {
        let arm = cfg!(target_arch = "aarch64");
        if cfg!(target_os = "macos") {
            return if arm { DarwinArm64 } else { DarwinX64 };
        }
        let only_platform = |program: &str| match Self::of_executable(&File::open(Path::new(program)).ok()?) {
            Ok(platforms) if platforms.len() == 1 => platforms.first().copied(),
            _ => None,
        };
        let found = ["/bin/sh", "/usr/bin/env"].into_iter().find_map(only_platform);
        found.unwrap_or(if arm { LinuxArm64 } else { LinuxX64 })
    }

    /// The platforms that can run this file, judged from its header. None, if it is no executable.
    pub fn of_executable(file: &File) -> disk::Result<Vec<Self>> {
        let mut header = vec![0; HEADER_BYTES];
        let length = file.read_at(&mut header, 0)?;
        header.truncate(length);
        Ok(elf(&header).or_else(|| mach_o(&header)).unwrap_or_default())
    }
}

fn bytes_at<const N: usize>(header: &[u8], offset: usize) -> Option<[u8; N]> {
    header.get(offset..)?.first_chunk().copied()
}

fn elf(header: &[u8]) -> Option<Vec<Platform>> {
    const LITTLE_ENDIAN_64: &[u8] = b"\x7fELF\x02\x01";
    const PT_INTERP: u32 = 3;
    let half = |offset| bytes_at(header, offset).map(|bytes| usize::from(u16::from_le_bytes(bytes)));
    let long = |bytes, offset| usize::try_from(u64::from_le_bytes(bytes_at(bytes, offset)?)).ok();
    let (is_program, has_entry) = (matches!(half(16)?, 2 | 3), long(header, 24)? != 0);
    if !header.starts_with(LITTLE_ENDIAN_64) || !is_program || !has_entry {
        return None;
    }
    let (glibc, musl) = match half(18)? {
        62 => (LinuxX64, LinuxX64Musl),
        183 => (LinuxArm64, LinuxArm64Musl),
        _ => return None,
    };
    let segments = header.get(long(header, 32)?..).unwrap_or_default().chunks(half(54)?.max(1));
    let interpreter = segments
        .take(half(56)?)
        .find(|segment| segment.starts_with(&PT_INTERP.to_le_bytes()))
        .and_then(|segment| header.get(long(segment, 8)?..)?.get(..long(segment, 32)?));
    Some(match interpreter {
        None => vec![glibc, musl],
        Some(path) if String::from_utf8_lossy(path).contains("ld-musl") => vec![musl],
        Some(_) => vec![glibc],
    })
}

fn mach_o(header: &[u8]) -> Option<Vec<Platform>> {
    const MH_EXECUTE: u32 = 2;
    let of_cpu = |cpu: u32| match cpu {
        0x0100_0007 => Some(DarwinX64),
        0x0100_000c => Some(DarwinArm64),
        _ => None,
    };
    let little = |offset| bytes_at(header, offset).map(u32::from_le_bytes);
    let big = |offset| bytes_at(header, offset).map(u32::from_be_bytes);
    match big(0)? {
        0xcffa_edfe if little(12)? == MH_EXECUTE => Some(vec![of_cpu(little(4)?)?]),
        0xcafe_babe => Some((0..big(4)?.min(8) as usize).filter_map(|n| of_cpu(big(8 + 20 * n)?)).collect()),
        _ => None,
    }
}

#[derive(Debug, thiserror::Error)]
#[error("unknown platform `{0}`; the platforms are {all}", all = Platform::ALL.map(Platform::name).join(", "))]
pub struct UnknownPlatform(String);

impl FromStr for Platform {
    type Err = UnknownPlatform;

    fn from_str(name: &str) -> Result<Self, UnknownPlatform> {
        let found = Self::ALL.into_iter().find(|platform| platform.name().eq_ignore_ascii_case(name));
        found.ok_or_else(|| UnknownPlatform(name.into()))
    }
}

impl TryFrom<String> for Platform {
    type Error = UnknownPlatform;

    fn try_from(name: String) -> Result<Self, UnknownPlatform> {
        name.parse()
    }
}

impl From<Platform> for &str {
    fn from(platform: Platform) -> Self {
        platform.name()
    }
}

impl fmt::Display for Platform {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn elf_header(machine: u8, interpreter: Option<&str>) -> Vec<u8> {
        let mut header = vec![0; 120];
        header[..6].copy_from_slice(b"\x7fELF\x02\x01");
        (header[16], header[18], header[24], header[32], header[54], header[56]) = (3, machine, 1, 64, 56, 1);
        if let Some(path) = interpreter {
            (header[64], header[72], header[96]) = (3, 120, path.len() as u8);
            header.extend(path.bytes());
        }
        header
    }

    #[test]
    fn the_interpreter_decides_the_libc() {
        assert_eq!(elf(&elf_header(62, Some("/lib/ld-musl-x86_64.so.1"))).unwrap(), [LinuxX64Musl]);
        assert_eq!(elf(&elf_header(183, Some("/lib/ld-linux-aarch64.so.1"))).unwrap(), [LinuxArm64]);
        assert_eq!(elf(&elf_header(62, None)).unwrap(), [LinuxX64, LinuxX64Musl]);
        assert_eq!(elf(&elf_header(40, None)), None);
    }

    #[test]
    fn mach_o_programs_are_told_from_libraries() {
        let thin = |kind: u8| [0xcf, 0xfa, 0xed, 0xfe, 0x0c, 0, 0, 1, 0, 0, 0, 0, kind, 0, 0, 0];
        assert_eq!(mach_o(&thin(2)).unwrap(), [DarwinArm64]);
        assert_eq!(mach_o(&thin(6)), None);
        assert_eq!(mach_o(&[0xca, 0xfe, 0xba, 0xbe, 0, 0, 0, 1, 1, 0, 0, 7]).unwrap(), [DarwinX64]);
    }

    #[test]
    fn damaged_headers_never_name_another_processor() {
        let mut random = fastrand::Rng::with_seed(3);
        for _ in 0..20_000 {
            let mut header = elf_header(62, Some("/lib64/ld-linux-x86-64.so.2"));
            for _ in 0..6 {
                header[random.usize(20..120)] = random.choice([0, 1, 0xff]).unwrap();
            }
            header.truncate(random.usize(..160));
            let found = elf(&header).or_else(|| mach_o(&header)).unwrap_or_default();
            assert!(found.iter().all(|platform| matches!(platform, LinuxX64 | LinuxX64Musl)));
        }
    }
}
