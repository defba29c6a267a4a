//! A real file system of the test's own: an image in memory, on a loop device, mounted where only
//! the calling thread and its children can see it.

#![allow(unsafe_code, reason = "no safe wrapper for mounts or the shutdown ioctl is among the dependencies")]

use std::ffi::CString;
use std::fs::{self, File};
use std::os::fd::AsRawFd;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{io, ptr};

use crate::support::{Run, wait_until};

/// `EXT4_IOC_SHUTDOWN`, which is also `XFS_IOC_GOINGDOWN`.
const SHUTDOWN: libc::Ioctl = 0x8004_587d;
/// Write neither the journal nor any data first.
const NO_LOG_FLUSH: u32 = 2;

#[derive(Clone, Copy)]
pub struct Format {
    pub name: &'static str,
    bytes: u64,
    options: &'static [&'static str],
}

/// No blocks are kept back for root, who runs these tests.
pub const EXT4: Format = Format {
    name: "ext4",
    bytes: 32 << 20,
    options: &["-q", "-m0", "-b4096", "-Elazy_itable_init=0,lazy_journal_init=0"],
};
/// The smallest that `mkfs.xfs` makes.
pub const XFS: Format = Format { name: "xfs", bytes: 300 << 20, options: &["-q"] };

pub struct Volume {
    pub path: PathBuf,
    format: Format,
    image: PathBuf,
    device: PathBuf,
    /// The loop device detaches when this closes, however the test ends.
    held: File,
    _folder: tempfile::TempDir,
}

impl Volume {
    pub fn new(format: Format) -> Self {
        // SAFETY: the call takes no pointer, and leaves the table of descriptors shared.
        check(unsafe { libc::unshare(libc::CLONE_NEWNS) }).expect("a mount namespace needs root");
        mount(Path::new("none"), Path::new("/"), "", libc::MS_REC | libc::MS_PRIVATE);

        let folder = tempfile::Builder::new().prefix("mainframe-volume-").tempdir_in(crate::rig::scratch());
        let folder = folder.unwrap();
        let top = folder.path().canonicalize().unwrap();
        let (image, path) = (top.join("image"), top.join("mounted"));
        File::create(&image).unwrap().set_len(format.bytes).unwrap();
        fs::create_dir(&path).unwrap();
        Run::of(Command::new(format!("mkfs.{}", format.name)).args(format.options).arg(&image)).ok();
        let attached = Run::of(Command::new("losetup").args(["--find", "--show"]).arg(&image)).ok();
        let device = PathBuf::from(attached.stdout.trim());
        let held = File::open(&device).unwrap();
        Run::of(Command::new("losetup").arg("--detach").arg(&device)).ok();
        let volume = Self { path, format, image, device, held, _folder: folder };
        volume.mount();
        volume
    }

    fn mount(&self) {
        mount(&self.device, &self.path, self.format.name, 0);
    }

    fn unmount(&self, flags: i32) -> io::Result<()> {
        let path = c_text(&self.path);
        // SAFETY: `path` is a C string that outlives the call.
        check(unsafe { libc::umount2(path.as_ptr(), flags) })
    }

    /// The top folder, once it is certain to be on this volume's own image.
    fn open(&self) -> File {
        let (top, device) = (File::open(&self.path).unwrap(), self.held.metadata().unwrap().rdev());
        assert_eq!(
            top.metadata().unwrap().dev(),
            device,
            "{} is not on the loop device",
            self.path.display()
        );
        let backing =
            format!("/sys/dev/block/{}:{}/loop/backing_file", libc::major(device), libc::minor(device));
        assert_eq!(Path::new(fs::read_to_string(backing).unwrap().trim_end()), self.image);
        top
    }

    pub fn sync(&self) {
        rustix::fs::syncfs(self.open()).unwrap();
    }

    /// From now on nothing more reaches the image.
    pub fn cut_power(&self) {
        let top = self.open();
        // SAFETY: the request reads one `u32`, which outlives the call.
        check(unsafe { libc::ioctl(top.as_raw_fd(), SHUTDOWN, &NO_LOG_FLUSH) }).unwrap();
    }

    /// Drops the caches and replays the journal, as a boot would.
    pub fn reboot(&self) {
        // Another thread's child holds copies of our descriptors until its exec.
        wait_until("the volume to be idle", || self.unmount(0).is_ok());
        self.mount();
    }
}

impl Drop for Volume {
    fn drop(&mut self) {
        let _ = self.unmount(libc::MNT_DETACH);
    }
}

fn mount(source: &Path, target: &Path, kind: &str, flags: libc::c_ulong) {
    let [source, target, kind] = [source, target, Path::new(kind)].map(c_text);
    // SAFETY: all three are C strings that outlive the call, and the options may be null.
    check(unsafe { libc::mount(source.as_ptr(), target.as_ptr(), kind.as_ptr(), flags, ptr::null()) })
        .unwrap();
}

fn c_text(path: &Path) -> CString {
    CString::new(path.as_os_str().as_encoded_bytes()).unwrap()
}

fn check(status: i32) -> io::Result<()> {
    if status == 0 { Ok(()) } else { Err(io::Error::last_os_error()) }
}
