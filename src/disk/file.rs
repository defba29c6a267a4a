//! An open regular file whose errors name it.

use std::ffi::OsStr;
use std::io::{Read, Write};
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use rustix::fs::{self, Mode, OFlags};
use rustix::io::Errno;

use super::stat::mode_bits;
use super::{Dir, Error, Kind, PRIVATE_FILE, Result, Stat, os};
use crate::digest::random_hex;

/// Non-blocking, so that a FIFO in a file's place is refused instead of waited for.
const OPEN: OFlags = OFlags::CLOEXEC.union(OFlags::NONBLOCK).union(OFlags::NOCTTY);

#[derive(Debug)]
pub struct File {
    file: std::fs::File,
    path: PathBuf,
}

impl Dir {
    pub fn open_file(&self, name: impl AsRef<OsStr>) -> Result<File> {
        self.open_with(name.as_ref(), OFlags::RDONLY)
    }

    /// Opens an existing file for reading and writing, as an exclusive lock needs.
    pub fn open_writable(&self, name: impl AsRef<OsStr>) -> Result<File> {
        self.open_with(name.as_ref(), OFlags::RDWR)
    }

    /// Makes a new 0600 file, whatever the umask. Does not sync.
    pub fn create_file(&self, name: impl AsRef<OsStr>) -> Result<File> {
        self.open_with(name.as_ref(), OFlags::RDWR | OFlags::CREATE | OFlags::EXCL)
    }

    /// Opens a 0600 file for reading and writing, and makes it first if it is missing.
    pub fn ensure_file(&self, name: impl AsRef<OsStr>) -> Result<File> {
        self.open_with(name.as_ref(), OFlags::RDWR | OFlags::CREATE)
    }

    /// As [`Dir::ensure_file`], but every write goes to the end.
    pub fn append_file(&self, name: impl AsRef<OsStr>) -> Result<File> {
        self.open_with(name.as_ref(), OFlags::RDWR | OFlags::CREATE | OFlags::APPEND)
    }

    /// A file that no name leads to.
    pub fn anonymous_file(&self) -> Result<File> {
        match os::nameless_file(&self.fd) {
            Ok(fd) => Ok(File { file: fd.into(), path: self.join("(download)") }),
            Err(Errno::OPNOTSUPP | Errno::ISDIR | Errno::INVAL) => {
                let name = random_hex(16);
                let file = self.create_file(&name)?;
                self.remove_file(&name)?;
                Ok(file)
            }
            Err(cause) => Err(Error::io("create a file in", self.path(), cause)),
        }
    }

    pub fn read(&self, name: impl AsRef<OsStr>, limit: u64) -> Result<Vec<u8>> {
        self.open_file(name)?.read_to_end(limit)
    }

    fn open_with(&self, name: &OsStr, flags: OFlags) -> Result<File> {
        let creates = flags.contains(OFlags::CREATE);
        let opened = fs::openat(&self.fd, name, flags | OPEN | OFlags::NOFOLLOW, mode_bits(PRIVATE_FILE));
        let (file, stat) = File::regular(opened, self.join(name), if creates { "create" } else { "open" })?;
        if creates && stat.mode != PRIVATE_FILE {
            file.set_mode(PRIVATE_FILE)?;
        }
        Ok(file)
    }
}

/// Reads a file that the user named, following links.
pub fn read_path(path: &Path, limit: u64) -> Result<Vec<u8>> {
    File::open(path)?.read_to_end(limit)
}

impl File {
    /// Opens a file that the user named for reading, following links.
    pub fn open(path: &Path) -> Result<Self> {
        Ok(Self::regular(fs::open(path, OPEN | OFlags::RDONLY, Mode::empty()), path.into(), "open")?.0)
    }

    fn regular(fd: rustix::io::Result<OwnedFd>, path: PathBuf, action: &'static str) -> Result<(Self, Stat)> {
        let file = match fd {
            Ok(fd) => Self { file: fd.into(), path },
            Err(Errno::LOOP | Errno::ISDIR | Errno::NXIO) => return Err(Error::NotAFile { path }),
            Err(cause) => return Err(Error::io(action, path, cause)),
        };
        let stat = file.stat()?;
        if stat.kind == Kind::File { Ok((file, stat)) } else { Err(Error::NotAFile { path: file.path }) }
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub(super) fn failed(&self, action: &'static str, cause: impl Into<std::io::Error>) -> Error {
        Error::io(action, &self.path, cause)
    }

    pub fn stat(&self) -> Result<Stat> {
        Ok(fs::fstat(&self.file).map_err(|cause| self.failed("inspect", cause))?.into())
    }

    /// Reads from the current position. A file past `limit` is refused.
    pub fn read_to_end(&self, limit: u64) -> Result<Vec<u8>> {
        let size = self.stat()?.size;
        if size > limit {
            return Err(Error::TooLarge { path: self.path.clone(), limit });
        }
        let mut bytes = Vec::with_capacity(size as usize);
        (&self.file).take(limit).read_to_end(&mut bytes).map_err(|cause| self.failed("read", cause))?;
        Ok(bytes)
    }

    /// Fills `buffer`, or as much of it as the file has from `offset` on.
    pub fn read_at(&self, buffer: &mut [u8], offset: u64) -> Result<usize> {
        let mut filled = 0;
        while filled < buffer.len() {
            match self.file.read_at(&mut buffer[filled..], offset + filled as u64) {
                Ok(0) => break,
                Ok(count) => filled += count,
                Err(cause) => return Err(self.failed("read", cause)),
            }
        }
        Ok(filled)
    }

    pub fn write(&self, bytes: &[u8]) -> Result<()> {
        (&self.file).write_all(bytes).map_err(|cause| self.failed("write", cause))
    }

    pub fn write_at(&self, bytes: &[u8], offset: u64) -> Result<()> {
        self.file.write_all_at(bytes, offset).map_err(|cause| self.failed("write", cause))
    }

    /// Streams into the file through a buffer.
    pub fn write_with(&self, produce: impl FnOnce(&mut dyn Write) -> std::io::Result<()>) -> Result<()> {
        let mut out = std::io::BufWriter::with_capacity(1 << 16, &self.file);
        produce(&mut out).and_then(|()| out.flush()).map_err(|cause| self.failed("write", cause))
    }

    /// Claims room for `size` bytes, so that a full disk shows now and the writes cost less.
    pub fn reserve(&self, size: u64) -> Result<()> {
        os::reserve(&self.file, size).map_err(|cause| self.failed("write", cause))
    }

    pub fn truncate(&self, size: u64) -> Result<()> {
        self.file.set_len(size).map_err(|cause| self.failed("truncate", cause))
    }

    pub fn set_mode(&self, mode: u32) -> Result<()> {
        fs::fchmod(&self.file, mode_bits(mode)).map_err(|cause| self.failed("set the mode of", cause))
    }

    /// Asks the kernel to start writing a range out, so that the later [`File::sync`] is short.
    pub fn start_writeback(&self, offset: u64, length: u64) -> Result<()> {
        os::start_writeback(self.file.as_fd(), offset, length).map_err(|cause| self.failed("write", cause))
    }

    pub fn sync(&self) -> Result<()> {
        os::sync(&self.file).map_err(|cause| self.failed("sync", cause))
    }
}

impl AsFd for File {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.file.as_fd()
    }
}
