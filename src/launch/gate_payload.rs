//! The gate as a payload of the store. Its pin is the SHA-256 of `mainframe-gate`.

use std::path::PathBuf;

use semver::Version;
use serde::Serialize;
use sha2::{Digest, Sha256};

use super::Error;
use crate::activity::Activity;
use crate::archive::{Integrity, TreeWriter};
use crate::folders::Folders;
use crate::host::status::{Managed, ManagedState};
use crate::operation::Outcome;
use crate::platform::Platform;
use crate::release::{self, ShippedGate};
use crate::store::{
    self, Generation, GenerationName, Needs, OnDamage, Package, Payload, Publication, State, Store,
};
use crate::{Code, Result, VERSION, disk};

pub const NAME: &str = "mainframe-gate";
pub const REPAIR: &str = "mainframe gate install --repair";
const MOST_BYTES: u64 = 1 << 30;

/// The gate that belongs to this mainframe.
pub struct GatePin {
    /// Where it is published from.
    source: PathBuf,
    sha256: [u8; 32],
    payload: Payload,
}

/// The gate that a launch runs.
pub struct HeldGate {
    pub path: PathBuf,
    /// `None` where it could not be published. The seal then guards the source in its place.
    pub generation: Option<Generation>,
}

#[derive(Serialize)]
pub struct GateStatus {
    pub version: Version,
    pub sha256: String,
    #[serde(flatten)]
    pub managed: Managed,
}

impl From<ShippedGate> for GatePin {
    fn from(ShippedGate { version, sha256, path }: ShippedGate) -> Self {
        let package =
            Package { name: NAME.into(), version: version.to_string(), integrity: Integrity::sha256(sha256) };
        let payload = Payload {
            name: NAME.into(),
            version,
            platform: Platform::current(),
            packages: vec![package],
            entry_point: NAME.into(),
            definition: Default::default(),
        };
        Self { source: path, sha256, payload }
    }
}

impl GatePin {
    /// A release's pin is in its receipt. Any other build is pinned to the gate beside it.
    pub fn current(folders: &Folders) -> Result<Self> {
        let store = Store::open(&folders.data)?;
        if let Some(shipped) = store.as_ref().map(release::running_gate).transpose()?.flatten() {
            return Ok(shipped.into());
        }
        let path = release::pack::gate_beside()?;
        let bytes = disk::read_path(&path, MOST_BYTES).map_err(|_| Error::NoGate { path: path.clone() })?;
        let version = VERSION.parse().map_err(|_| Error::NoGate { path: path.clone() })?;
        Ok(ShippedGate { version, sha256: Sha256::digest(bytes).into(), path }.into())
    }

    pub fn generation_name(&self) -> GenerationName {
        self.payload.generation_name()
    }

    pub fn sha256(&self) -> String {
        hex::encode(self.sha256)
    }

    /// The source's bytes, if they are the pinned ones and of this version.
    fn read_source(&self) -> Result<Vec<u8>> {
        let bytes = disk::read_path(&self.source, MOST_BYTES)?;
        if Sha256::digest(&bytes)[..] != self.sha256 {
            return Err(Error::GateChanged { path: self.source.clone() }.into());
        }
        release::health::check_gate(&self.source).map_err(|_| Error::NoGate { path: self.source.clone() })?;
        Ok(bytes)
    }

    fn publish(
        &self,
        folders: &Folders,
        repair: bool,
        activity: &Activity,
    ) -> Result<(Generation, Publication)> {
        let (bytes, store) = (self.read_source()?, Store::create(&folders.data)?);
        let staged = store.staging()?.build(&self.payload, |folder| {
            let mut tree = TreeWriter::new(folder);
            let mut file = tree.begin(NAME.into(), true)?;
            file.write(&bytes)?;
            tree.end(file)?;
            tree.finish()
        })?;
        // Each tool call opens the gate afresh, so a running agent gets the repaired one.
        let on_damage =
            if repair { OnDamage::ReplaceEvenIfHeld } else { OnDamage::Refuse { remedy: REPAIR.into() } };
        store.lock(activity)?.publish(staged, on_damage)
    }

    /// `None` when it is absent, or is corrupt and `repair` is set.
    fn held(&self, folders: &Folders, repair: bool) -> Result<Option<Generation>> {
        let name = self.generation_name();
        match Store::open(&folders.data)?.map_or(Ok(State::Absent), |store| store.hold(&name))? {
            State::Ready(generation) => Ok(Some(generation)),
            State::Corrupt(problems) if !repair => {
                Err(store::Error::Corrupt { name, problems, remedy: REPAIR.into() }.into())
            }
            State::Corrupt(_) | State::Absent => Ok(None),
        }
    }

    /// Publishes the gate first if it is absent, except in a dry run or to a read-only store.
    pub fn hold(&self, folders: &Folders, is_dry_run: bool, activity: &Activity) -> Result<HeldGate> {
        let generation = match self.held(folders, false)? {
            None if is_dry_run => self.read_source().map(|_| None)?,
            None => match self.publish(folders, false, activity) {
                Err(error) if error.code() == Code::DiskReadOnly => None,
                published => Some(published?.0),
            },
            held => held,
        };
        let path = generation.as_ref().map_or_else(|| self.source.clone(), Generation::executable);
        Ok(HeldGate { path, generation })
    }

    /// `gate install`.
    pub fn install(
        &self,
        folders: &Folders,
        repair: bool,
        is_dry_run: bool,
        activity: &Activity,
    ) -> Result<Outcome<'static>> {
        activity.facts().version = Some(VERSION.into());
        let (generation, publication) = match self.held(folders, repair)? {
            Some(generation) => (generation, Publication::AlreadyThere),
            None if is_dry_run => {
                self.read_source()?;
                let is_damaged = self.status(folders)?.managed.state == ManagedState::Corrupt;
                let result = if is_damaged { "would-repair" } else { "would-install" };
                return Ok(Outcome::new(result, format!("{} the gate {VERSION}", result.replace('-', " "))));
            }
            None => self.publish(folders, repair, activity)?,
        };
        let (result, words) = match publication {
            Publication::New => ("installed", "installed"),
            Publication::AlreadyThere => ("already-installed", "is already installed"),
            Publication::Repaired => ("repaired", "repaired"),
        };
        if publication == Publication::AlreadyThere && !is_dry_run {
            Store::open(&folders.data)?.as_ref().map(Store::settle).transpose()?;
        }
        activity.facts().bundle_id = Some(generation.receipt().bundle_id.clone());
        let executable = generation.executable().display().to_string();
        let mut outcome = Outcome::new(result, format!("the gate {VERSION} {words}"));
        outcome.lines.push(format!("  {executable}"));
        Ok(outcome.with("executable", executable).with("sha256", self.sha256()))
    }

    /// Writes nothing.
    pub fn status(&self, folders: &Folders) -> Result<GateStatus> {
        let managed = Managed::inspect(Store::open(&folders.data)?.as_ref(), &self.generation_name())?;
        Ok(GateStatus { version: self.payload.version.clone(), sha256: self.sha256(), managed })
    }
}

/// While the releases' records cannot be read, every gate is left alone.
pub fn add_needs(needs: &mut Needs, folders: &Folders, store: &Store) {
    let Ok(shipped) = release::kept_gates(store) else { return };
    needs.payloads.insert(NAME.into());
    for gate in shipped {
        let reason = format!("the gate of release {}", gate.version);
        needs.keep(GatePin::from(gate).generation_name(), &reason);
    }
    if let Ok(pin) = GatePin::current(folders) {
        needs.keep(pin.generation_name(), "the gate of this build");
    }
}
