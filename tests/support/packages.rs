//! Small stand-ins for the hosts' packages, under the real package names.

use std::path::Path;
use std::sync::Arc;

use base64::Engine;
use mainframe::host::Host;
use mainframe::platform::Platform;
use sha2::{Digest, Sha512};

use super::Tarball;

/// One version of a host, for one platform.
#[derive(Clone)]
pub struct Release {
    pub host: Host,
    pub version: String,
    pub platform: Platform,
    pub package: String,
    pub package_version: String,
    pub entry_point: String,
    pub archive: Arc<Vec<u8>>,
}

impl Release {
    /// Three files: `package.json`, the entry point and `lib/data.txt`.
    pub fn new(host: &str, version: &str) -> Self {
        Self::for_platform(host, version, Platform::current())
    }

    pub fn for_platform(host: &str, version: &str, platform: Platform) -> Self {
        let host: Host = host.parse().unwrap();
        let build = host.manifest().unwrap().platforms.remove(&platform).unwrap();
        let (package_version, archive) = (format!("{version}{}", build.version_suffix), Arc::default());
        let (package, entry_point) = (build.package, build.entry_point);
        Self { host, version: version.into(), platform, package, package_version, entry_point, archive }
            .with(|tarball| tarball)
    }

    /// The three files, under the top directory `top`.
    pub fn files(&self, top: &str) -> Tarball {
        Tarball::default()
            .entry(format!("{top}/{}", self.entry_point), b'0', 0o755, self.program())
            .file(format!("{top}/lib/data.txt"), format!("data of {}\n", self.version))
            .file(format!("{top}/package.json"), self.package_json())
    }

    pub fn package_json(&self) -> String {
        serde_json::json!({ "name": self.package, "version": self.package_version }).to_string()
    }

    /// Only the header of an executable, so it cannot run. A JavaScript host's prints its version.
    pub fn program(&self) -> Vec<u8> {
        let (mut header, is_arm) = (vec![0; 64], self.platform.name().contains("arm64"));
        if self.entry_point.ends_with(".js") {
            return format!("console.log('{}')\n", self.version).into();
        } else if self.platform.name().starts_with("darwin") {
            header[..13].copy_from_slice(&[
                0xcf,
                0xfa,
                0xed,
                0xfe,
                if is_arm { 12 } else { 7 },
                0,
                0,
                1,
                0,
                0,
                0,
                0,
                2,
            ]);
        } else {
            header[..6].copy_from_slice(b"\x7fELF\x02\x01");
            (header[16], header[18], header[24]) = (2, if is_arm { 183 } else { 62 }, 1);
        }
        header
    }

    /// The same release with more in its archive.
    pub fn with(&self, add: impl FnOnce(Tarball) -> Tarball) -> Self {
        self.with_archive(add(self.files("package")).finish())
    }

    pub fn with_archive(&self, archive: Vec<u8>) -> Self {
        Self { archive: archive.into(), ..self.clone() }
    }

    pub fn sri(&self) -> String {
        format!("sha512-{}", base64::prelude::BASE64_STANDARD.encode(Sha512::digest(&*self.archive)))
    }

    /// Its part of a lock, which is also a whole lock.
    pub fn lock(&self) -> String {
        let Self { host, version, platform, .. } = self;
        format!(
            "[hosts.{host}]\nversion = \"{version}\"\n\n[hosts.{host}.integrity]\n{platform} = \"{}\"\n",
            self.sri()
        )
    }

    pub fn url_path(&self) -> String {
        format!(
            "/{}/-/{}-{}.tgz",
            self.package,
            self.package.rsplit('/').next().unwrap(),
            self.package_version
        )
    }

    pub fn packed_name(&self) -> String {
        format!("{}-{}.tgz", self.package.replace('@', "").replace('/', "-"), self.package_version)
    }

    /// Fills a folder as `host fetch` would.
    pub fn write_to(&self, folder: &Path) {
        std::fs::create_dir_all(folder).unwrap();
        std::fs::write(folder.join(self.packed_name()), &*self.archive).unwrap();
        std::fs::write(folder.join("mainframe.lock"), self.lock()).unwrap();
    }
}
