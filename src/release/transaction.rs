//! The switch from one release to another, and the recovery that ends an unfinished one.

use rustix::process::{Pid, test_kill_process};

use super::journal::{self, Root};
use super::{
    Context, Installation, Journal, Link, RECORDS, Standing, health, pointed_release, pointer, roots,
};
use crate::activity::{Activity, Event, Mutation};
use crate::disk::{Dir, draft_of};
use crate::store::{Lifecycle, Needs, OnDamage, StagedTree, Store};
use crate::text::shell_word;
use crate::{Code, Result, interrupt};

/// The bootstrap script's folder, followed by its process ID.
const DOWNLOAD_PREFIX: &str = "download.";

/// The lifecycle lock, with the folder of the release's records. Whoever has it and finds a journal
/// knows that its writer is dead.
pub struct Transaction<'a> {
    context: &'a Context,
    pub lifecycle: Lifecycle<'a>,
    pub records: Dir,
}

impl<'a> Transaction<'a> {
    pub fn begin(context: &'a Context, store: &'a Store, activity: &'a Activity) -> Result<Self> {
        let lifecycle = store.lock(activity)?;
        let records = store.root().ensure_dir(RECORDS)?;
        records.require_private()?;
        // A killed run may have left the folder, or a name in it, unsynced. Nothing may build on that.
        store.root().sync()?;
        records.sync()?;
        Ok(Self { context, lifecycle, records })
    }

    fn store(&self) -> &Store {
        self.lifecycle.store()
    }

    fn activity(&self) -> &Activity {
        self.lifecycle.activity()
    }

    /// Ends an unfinished upgrade or rollback, and gives the receipt. An unfinished first install is
    /// only checked: its journal stays for the caller to resume.
    pub fn recover(&self) -> Result<Option<Installation>> {
        let (store, installed) = (self.store(), Installation::read(self.store())?);
        let journal = Journal::read_checked(&self.context.folders.data, store, installed.as_ref())?;
        let Some(installed) = installed else { return Ok(None) };
        let pointed = pointed_release(store)?;
        let follow = || self.follow_receipt(&installed);
        if pointed != Some(installed.current.generation_name()) {
            self.activity().commit(follow, || pointed_release(store).is_ok_and(|now| now == pointed))?;
        } else if journal.is_some() {
            follow()?;
        }
        Ok(Some(installed))
    }

    /// Makes `to.current` the release that runs. `staged` is that release, if the store lacks it.
    /// After an error the old one runs, unless the receipt had already been replaced.
    pub fn switch(
        &self,
        from: Option<&Installation>,
        to: &Installation,
        staged: Option<StagedTree>,
    ) -> Result<()> {
        let (mut earlier, pointed) = (self.activity().facts().mutation, pointed_release(self.store())?);
        let link = Link::recorded(self.store(), &to.bin_dir)?;
        let standing = link.refuse_foreign()?;
        let attempt = || {
            if let Some(staged) = staged {
                // A release is opened afresh by each command, so replacing a damaged one disturbs nobody.
                let published = self.lifecycle.publish(staged, OnDamage::ReplaceEvenIfHeld);
                if self.activity().facts().quarantine_id.is_some() {
                    earlier = self.activity().facts().mutation;
                }
                let (generation, _) = published?;
                self.activity().facts().bundle_id = Some(generation.receipt().bundle_id.clone());
            }
            self.advance(from, to, &link)
        };
        let Err(error) = attempt() else {
            self.activity().facts().mutation = Mutation::Changed;
            self.follow_receipt(to)?;
            self.tidy();
            return Ok(());
        };
        let undo = || -> Result<Mutation> {
            let installed = Installation::read(self.store())?;
            match &installed {
                Some(installed) => self.follow_receipt(installed)?,
                None => self.abandon(&link)?,
            }
            self.prune()?;
            let is_as_before = installed.as_ref() == from
                && (pointed_release(self.store())?, link.standing()?) == (pointed, standing);
            Ok(if is_as_before { earlier } else { Mutation::Uncertain })
        };
        let mutation = interrupt::deferred(undo).unwrap_or_else(|failure| {
            self.activity().note(format!("cleaning up failed too: {failure}"));
            if let Some(from) = from {
                self.activity().note(self.way_back(from));
            }
            Mutation::Uncertain
        });
        self.activity().facts().mutation = mutation;
        Err(error)
    }

    /// From the first health check to the commit.
    fn advance(&self, from: Option<&Installation>, to: &Installation, link: &Link) -> Result<()> {
        let (store, release, timeout) = (self.store(), &to.current, self.context.health_timeout);
        interrupt::check()?;
        health::check(&release.executable(store), &release.version, timeout)?;

        // What the journal names must last as long as the journal does.
        store.settle()?;
        let mut journal = Journal {
            from: from.map(|from| from.current.clone()),
            to: to.clone(),
            root: Root::identify(&self.context.folders.data, store)?,
            link: link.identity()?,
        };
        journal.write(&self.records)?;
        if let Some(from) = from.filter(|from| from.current != *release) {
            self.activity().tell(Event::Notice(&self.way_back(from)));
        }
        pointer::aim(store, &self.records, release)?;
        if link.refuse_foreign()? == Standing::Absent {
            link.create(|identity| {
                journal.link = Some(identity);
                journal.write(&self.records)
            })?;
        } else {
            link.settle()?;
        }
        health::check(&link.path(), &release.version, timeout)?;
        to.write(&self.records)
    }

    fn way_back(&self, from: &Installation) -> String {
        let executable = from.current.executable(self.store());
        format!(
            "if this is cut short, run: {} upgrade --recover --yes",
            shell_word(&executable.to_string_lossy())
        )
    }

    /// Aims the pointer at the receipt's release and ends the journal.
    fn follow_receipt(&self, installed: &Installation) -> Result<()> {
        let (store, release) = (self.store(), &installed.current);
        if pointed_release(store)? != Some(release.generation_name()) {
            // One that is merely damaged is still the way back, and a repair can follow.
            if !store.contains(&release.generation_name())? {
                release.require_intact(store, installed.repair_command())?;
            }
            pointer::aim(store, &self.records, release)?;
        }
        Link::recorded(store, &installed.bin_dir)?.settle()?;
        self.end_journal()
    }

    /// Ends a first install whose journal has been checked. One that got as far as its link is
    /// finished, since the user may be running that link now. No link is made on a journal's word.
    pub fn end_first_install(&self, to: &Installation) -> Result<()> {
        let (store, link) = (self.store(), Link::recorded(self.store(), &to.bin_dir)?);
        let is_placed = link.standing()? == Standing::Ours
            && pointed_release(store)? == Some(to.current.generation_name())
            && to.current.inspect(store)?.is_ok();
        let end = || match is_placed.then(|| self.switch(None, to, None)) {
            Some(Err(error)) if error.code() == Code::HealthCheck => self.abandon(&link),
            Some(switched) => switched,
            None => self.abandon(&link),
        };
        self.activity().commit(end, || false)
    }

    /// Takes back a first install.
    fn abandon(&self, link: &Link) -> Result<()> {
        link.remove()?;
        self.records.remove_file(pointer::NAME)?;
        self.end_journal()
    }

    fn end_journal(&self) -> Result<()> {
        // The journal goes only once what it guards is durable.
        self.records.sync()?;
        for name in self.records.list()? {
            let is_draft = name.to_str().and_then(draft_of).is_some();
            if is_draft || name == journal::FILE {
                self.records.remove_file(name)?;
            }
        }
        Ok(self.records.sync()?)
    }

    /// Makes durable what a killed run may have left unsynced, and clears away what it left behind.
    pub fn settle(&self, installed: &Installation) -> Result<()> {
        self.store().settle()?;
        self.follow_receipt(installed)?;
        self.tidy();
        Ok(())
    }

    /// Deletes releases that are no longer needed, and the folders of dead bootstrap scripts.
    /// That is no part of the result, so it cannot fail the command.
    pub fn tidy(&self) {
        let sweep = || -> Result<()> {
            for name in self.records.list()? {
                let owner = name.to_str().and_then(|name| name.strip_prefix(DOWNLOAD_PREFIX)?.parse().ok());
                let owner = owner.filter(|&id| id > 0).and_then(Pid::from_raw);
                if owner.is_some_and(|owner| test_kill_process(owner).is_err()) {
                    self.records.remove_tree(name)?;
                }
            }
            Ok(())
        };
        if let Err(error) = self.prune().and_then(|()| sweep()) {
            self.activity().note(format!("files that are no longer needed were left: {error}"));
        }
    }

    fn prune(&self) -> Result<()> {
        let mut needs = Needs::default();
        roots::add_needs(&mut needs, self.store())?;
        self.lifecycle.prune(&needs, false).map(drop)
    }
}
