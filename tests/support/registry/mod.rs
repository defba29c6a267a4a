//! An HTTPS registry on loopback, with its own CA and signing key, and with faults on request.

mod server;
mod signing;

use std::collections::{HashMap, VecDeque};
use std::net::TcpListener;
use std::sync::{Arc, Mutex, MutexGuard};

use mainframe::platform::Platform;
use serde_json::{Value, json};
pub use signing::{Certificates, Key};

use super::Release;

/// Long enough ago for any minimum age.
pub const LONG_AGO: &str = "2020-01-01T00:00:00.000Z";

/// What happens to one request in place of a plain answer.
#[derive(Clone, Debug)]
pub enum Fault {
    /// Drop the connection after this many bytes of the body.
    Cut(usize),
    /// Send this many bytes, then nothing until [`Registry::unstall`].
    Stall(usize),
    /// This status, these header lines and this body.
    Reply(u16, Vec<String>, &'static str),
    /// Send the body in chunks, with no length.
    Chunked,
    None,
}

impl Fault {
    pub fn status(status: u16) -> Self {
        Self::Reply(status, Vec::new(), "")
    }

    pub fn redirect(location: &str) -> Self {
        Self::Reply(302, vec![format!("Location: {location}")], "")
    }
}

#[derive(Clone, Debug)]
pub struct Request {
    pub path: String,
    /// Names in lower case.
    pub headers: HashMap<String, String>,
}

#[derive(Default)]
pub struct State {
    pub files: HashMap<String, Arc<Vec<u8>>>,
    pub packuments: HashMap<String, Value>,
    /// Each request takes the next one.
    pub faults: VecDeque<Fault>,
    pub requests: Vec<Request>,
    pub connections: usize,
    pub body_bytes: usize,
    pub stalled: usize,
    pub unstalled: bool,
    pub ignores_ranges: bool,
    /// Says `Accept-Ranges: none`.
    pub refuses_ranges: bool,
    /// In bytes per second, for each connection.
    pub connection_rate: Option<f64>,
    /// In bytes per second, for all connections together.
    pub link_rate: Option<f64>,
    link_busy_until: Option<std::time::Instant>,
    pub token: Option<String>,
}

pub struct Registry {
    pub url: String,
    pub ca_pem: String,
    pub key: Key,
    state: Arc<Mutex<State>>,
}

impl Registry {
    pub fn start() -> Self {
        Self::listen("127.0.0.1:0", "127.0.0.1")
    }

    /// `name` is what its certificate is for.
    pub fn listen(address: &str, name: &str) -> Self {
        let (listener, certificates, state) =
            (TcpListener::bind(address).unwrap(), Certificates::new(name), Arc::default());
        let url = format!("https://{name}:{}", listener.local_addr().unwrap().port());
        server::serve(listener, certificates.server_config(), Arc::clone(&state));
        Self { url, ca_pem: certificates.ca_pem, key: Key::new("test-key"), state }
    }

    pub fn serving(release: &Release) -> Self {
        let registry = Self::start();
        registry.publish(release, LONG_AGO);
        registry
    }

    pub fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap()
    }

    pub fn inject(&self, faults: impl IntoIterator<Item = Fault>) {
        self.state().faults.extend(faults);
    }

    pub fn unstall(&self) {
        self.state().unstalled = true;
    }

    pub fn serve_file(&self, path: &str, content: impl Into<Vec<u8>>) {
        self.state().files.insert(path.into(), Arc::new(content.into()));
    }

    /// Adds the archive and its signed metadata, and moves `latest` to it.
    pub fn publish(&self, release: &Release, time: &str) {
        let (package, version, sri) = (&release.package, &release.package_version, release.sri());
        let signature = self.key.sign(&format!("{package}@{version}:{sri}"));
        self.state().files.insert(release.url_path(), Arc::clone(&release.archive));
        self.edit(&release.host.manifest().unwrap().versions_from, |main| {
            main["versions"][&release.version] = json!({ "dist": {} });
            main["time"][&release.version] = time.into();
            main["dist-tags"]["latest"] = release.version.clone().into();
        });
        self.edit(package, |packument| {
            let tarball = format!("{}{}", self.url, release.url_path());
            let dist = json!({ "integrity": sri, "signatures": [signature], "tarball": tarball });
            packument["versions"][version] = json!({ "name": package, "version": version, "dist": dist });
            packument["time"][version] = time.into();
        });
    }

    /// Publishes a small release for all six platforms, and gives this platform's.
    pub fn release(&self, host: &str, version: &str) -> Release {
        self.release_at(host, version, LONG_AGO)
    }

    pub fn release_at(&self, host: &str, version: &str, time: &str) -> Release {
        Platform::ALL
            .iter()
            .for_each(|&platform| self.publish(&Release::for_platform(host, version, platform), time));
        Release::new(host, version)
    }

    pub fn edit(&self, package: &str, change: impl FnOnce(&mut Value)) {
        change(self.state().packuments.entry(package.into()).or_insert_with(|| json!({ "name": package })));
    }
}

impl Drop for Registry {
    fn drop(&mut self) {
        // The listener's thread stays until the process ends, but must not keep large archives.
        if let Ok(mut state) = self.state.lock() {
            *state = State { unstalled: true, ..State::default() };
        }
    }
}
