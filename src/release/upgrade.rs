//! `upgrade --version`, and the bootstrap script's handover, which may also install and repair.

use std::cmp::Ordering;
use std::path::PathBuf;

use semver::Version;

use super::acquire::{self, Origin};
use super::transaction::Transaction;
use super::{Context, Error, Installation, Link, Release, Standing, recover};
use crate::Result;
use crate::activity::Activity;
use crate::operation::{Mode, Outcome, Step};
use crate::store::Store;
use crate::text::shell_word;

pub struct Request {
    pub version: Version,
    pub from: Option<String>,
    pub allow_downgrade: bool,
    pub bootstrap: Option<Bootstrap>,
}

/// What only the script can ask for.
pub struct Bootstrap {
    pub bin_dir: Option<PathBuf>,
    pub public_key: Option<String>,
    /// Where the script has put its copies of the origin's files.
    pub downloaded: Option<PathBuf>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Change {
    None,
    Install,
    Repair,
    Upgrade,
    Downgrade,
}

impl Change {
    /// The verb, its past tense, and the result of a dry run.
    fn words(self) -> [&'static str; 3] {
        match self {
            Self::None | Self::Install => ["install", "installed", "would-install"],
            Self::Repair => ["repair", "repaired", "would-repair"],
            Self::Upgrade => ["upgrade to", "upgraded", "would-upgrade"],
            Self::Downgrade => ["downgrade to", "downgraded", "would-downgrade"],
        }
    }
}

/// What a request comes to, given what is installed. It is worked out again under the lock.
struct Plan {
    change: Change,
    installed: Option<Installation>,
    /// The receipt that a killed first install was about to write.
    resumed: Option<Installation>,
    link: Link,
    origin: Origin,
    key: Option<String>,
}

impl Plan {
    fn new(context: &Context, request: &Request, store: Option<&Store>) -> Result<Self> {
        let (data, bootstrap) = (&context.folders.data, request.bootstrap.as_ref());
        let installed = store.map(Installation::read).transpose()?.flatten();
        if installed.is_none() && bootstrap.is_none() {
            return Err(Error::NotInstalled.into());
        }
        let journal = store.map(|store| context.journal(store, installed.as_ref())).transpose()?;
        let resumed = journal.flatten().filter(|_| installed.is_none()).map(|journal| journal.to);
        store.map(|store| context.check_agents(store)).transpose()?;

        let origin = request.from.as_ref().or(installed.as_ref().map(|installed| &installed.origin));
        let origin = Origin::parse(origin.ok_or(Error::NoOrigin)?)?;
        let key = bootstrap.and_then(|bootstrap| bootstrap.public_key.clone());
        key.as_deref().map(acquire::public_key).transpose()?;
        let bin_dir = bootstrap.and_then(|bootstrap| bootstrap.bin_dir.as_deref());
        let (Some(store), Some(before)) = (store, &installed) else {
            let link = Link::chosen(data, bin_dir)?;
            link.refuse_foreign()?;
            return Ok(Self { change: Change::Install, installed, resumed, link, origin, key });
        };

        let link = Link::recorded(store, &before.bin_dir)?;
        if bin_dir.is_some() && Link::chosen(data, bin_dir)?.path() != link.path() {
            return Err(Error::OtherBinDir { link: link.path() }.into());
        }
        if key.is_some() && before.public_key.is_some() && key != before.public_key {
            return Err(Error::OtherKey.into());
        }
        let (key, standing) = (key.or_else(|| before.public_key.clone()), link.refuse_foreign()?);
        let order = request.version.cmp(&before.current.version);
        let is_intact = if order.is_eq() && bootstrap.is_some() {
            before.current.inspect(store)?.is_ok()
        } else {
            before.current.require_intact(store, before.repair_command()).map(|_| true)?
        };
        let change = match order {
            Ordering::Greater => Change::Upgrade,
            Ordering::Less if request.allow_downgrade => Change::Downgrade,
            Ordering::Less => {
                let (from, to) = (before.current.version.clone(), request.version.clone());
                return Err(Error::Downgrade { from, to }.into());
            }
            Ordering::Equal if !is_intact || standing == Standing::Absent => Change::Repair,
            // A key is adopted only once it has vouched for the release.
            Ordering::Equal if key != before.public_key => Change::Install,
            Ordering::Equal => Change::None,
        };
        Ok(Self { change, installed, resumed, link, origin, key })
    }

    fn receipt(&self, store: Option<&Store>, current: Release) -> Result<Installation> {
        let previous = self.installed.clone().and_then(|before| {
            if before.current.version == current.version { before.previous } else { Some(before.current) }
        });
        let receipt = Installation {
            current,
            previous,
            bin_dir: self
                .installed
                .as_ref()
                .map_or_else(|| self.link.bin_dir(), |before| before.bin_dir.clone()),
            origin: self.origin.spelled(),
            public_key: self.key.clone(),
            unreported_rollback: false,
        };
        match store.zip(self.resumed.as_ref()) {
            Some((store, begun))
                if *begun != (Installation { origin: begun.origin.clone(), ..receipt.clone() }) =>
            {
                let (version, executable) = (begun.current.version.clone(), begun.current.executable(store));
                Err(Error::OtherInstallPending { version, executable }.into())
            }
            _ => Ok(receipt),
        }
    }

    fn describe(&self, version: &Version) -> String {
        let replaced = self.replaced(version).map(|old| format!(", replacing {old},")).unwrap_or_default();
        format!("{} mainframe {version}{replaced} from {}", self.change.words()[0], self.origin.spelled())
    }

    fn replaced(&self, version: &Version) -> Option<&Version> {
        self.installed.as_ref().map(|before| &before.current.version).filter(|old| *old != version)
    }

    fn report(&self, request: &Request, activity: &Activity) -> Outcome<'static> {
        let ([_, done, _], version) = (self.change.words(), &request.version);
        let already = if request.bootstrap.is_some() { "already-installed" } else { "already-upgraded" };
        let mut outcome = match self.replaced(version) {
            _ if self.change == Change::None => {
                Outcome::new(already, format!("mainframe {version} is already installed"))
            }
            Some(old) => Outcome::new(done, format!("mainframe {done} from {old} to {version}"))
                .with("previous_version", old),
            None => Outcome::new(done, format!("mainframe {version} {done}")),
        };
        let command = self.link.path().display().to_string();
        outcome.lines.push(format!("  {command}"));
        if let Some(slot) = &activity.facts().quarantine_id {
            outcome.lines.push(format!("  the damaged copy is in quarantine as {slot}"));
        }
        if self.installed.is_none() && !self.link.is_on_path() {
            let folder = self.link.folder().to_string_lossy();
            activity.note(format!("add its folder to PATH: export PATH={}:\"$PATH\"", shell_word(&folder)));
        }
        outcome.with("executable", command).with("signed", self.key.is_some())
    }
}

pub fn upgrade<'a>(context: &'a Context, request: &'a Request, activity: &Activity) -> Result<Step<'a>> {
    let (store, version) = (context.store()?, &request.version);
    activity.facts().version = Some(version.to_string());
    recover::before_switch(context, request.bootstrap.is_some(), activity)?;
    let plan = Plan::new(context, request, store.as_ref())?;
    if let (Change::None, Some(store)) = (plan.change, &store) {
        if context.mode != Mode::Yes && recover::is_needed(store)? {
            return recover::recover(context, activity);
        }
        recover::settle(context, store, activity)?;
        return Ok(Step::Done(plan.report(request, activity)));
    }
    Ok(Step::plan(plan.describe(version), move |activity| {
        let downloaded = request.bootstrap.as_ref().and_then(|bootstrap| bootstrap.downloaded.clone());
        // The script has made the requests.
        activity.facts().network_attempted = downloaded.is_some() && matches!(plan.origin, Origin::Server(_));
        let source = downloaded.map_or_else(|| plan.origin.clone(), Origin::Folder);
        let (staged, release) = acquire::stage(context, &source, version, plan.key.as_deref(), activity)?;
        if context.is_dry_run() {
            staged.authenticate()?;
            plan.receipt(store.as_ref(), release)?;
            activity.facts().bundle_id = Some(staged.receipt().bundle_id.clone());
            return Ok(Outcome::new(plan.change.words()[2], format!("would {}", plan.describe(version))));
        }
        let store = Store::create(&context.folders.data)?;
        let transaction = Transaction::begin(context, &store, activity)?;
        transaction.recover()?;
        let (checked_with, plan) = (plan.key, Plan::new(context, request, Some(&store))?);
        match &plan.installed {
            _ if plan.key != checked_with => return Err(Error::Overtaken.into()),
            Some(installed) if plan.change == Change::None => transaction.settle(installed)?,
            installed => {
                transaction.switch(installed.as_ref(), &plan.receipt(Some(&store), release)?, Some(staged))?
            }
        }
        Ok(plan.report(request, activity))
    }))
}
