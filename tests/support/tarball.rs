//! Builds tar archives byte by byte, including ones that no tool would write.

use std::io::Write;

use flate2::Compression;
use flate2::write::GzEncoder;

#[derive(Clone, Default)]
pub struct Tarball(pub Vec<u8>);

impl Tarball {
    /// A header alone. A long name gets a GNU record first.
    pub fn header(mut self, path: impl AsRef<[u8]>, kind: u8, mode: u32, size: u64) -> Self {
        let path = path.as_ref();
        if path.len() > 100 {
            self = self.entry("././@LongLink", b'L', 0o644, [path, b"\0"].concat());
        }
        let mut header = tar::Header::new_ustar();
        let shown = &path[..path.len().min(100)];
        header.as_old_mut().name[..shown.len()].copy_from_slice(shown);
        header.as_old_mut().linkflag = [kind];
        header.set_mode(mode);
        header.set_size(size);
        header.set_cksum();
        self.0.extend(header.as_bytes());
        self
    }

    pub fn entry(self, path: impl AsRef<[u8]>, kind: u8, mode: u32, content: impl AsRef<[u8]>) -> Self {
        let mut bytes = self.header(path, kind, mode, content.as_ref().len() as u64).0;
        bytes.extend(content.as_ref());
        bytes.resize(bytes.len().next_multiple_of(512), 0);
        Self(bytes)
    }

    pub fn file(self, path: impl AsRef<[u8]>, content: impl AsRef<[u8]>) -> Self {
        self.entry(path, b'0', 0o644, content)
    }

    /// One pax record, in an extended (`x`) or a global (`g`) header.
    pub fn pax(self, kind: u8, key: &str, value: &str) -> Self {
        let bare = key.len() + value.len() + 3;
        let length = (1..9).map(|digits| bare + digits).find(|n| n.to_string().len() + bare == *n).unwrap();
        self.entry("pax_header", kind, 0o644, format!("{length} {key}={value}\n"))
    }

    /// With the end marker, compressed.
    pub fn finish(mut self) -> Vec<u8> {
        self.0.extend([0; 1024]);
        gzip(&self.0)
    }
}

pub fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

/// Bytes that do not compress, the same for the same seed.
pub fn noise(seed: u64, length: usize) -> Vec<u8> {
    let mut bytes = vec![0; length];
    blake3::Hasher::new().update(&seed.to_le_bytes()).finalize_xof().fill(&mut bytes);
    bytes
}
