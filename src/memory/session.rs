//! A session's life: made, written to, closed, reopened, deleted.

use std::ffi::OsString;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::compact::DAMAGED;
use super::log::LOG;
use super::{Entry, Error, Root, SessionId};
use crate::Result;
use crate::activity::{Activity, Mutation};
use crate::digest::{is_lower_hex, random_hex};
use crate::disk::{self, Access, Dir, File, Optional};
use crate::record::{self, Record, now};

const RECORD: &str = "session.json";
const LOCK: &str = "lock";
/// A session is renamed to this and random digits before it is deleted.
const TRASH: &str = ".deleted-";
const TRASH_DIGITS: usize = 16;

#[derive(Clone, Debug, Serialize, Deserialize)]
struct About {
    project: Option<String>,
    created: u64,
    closed: Option<u64>,
}

/// The version covers the log's lines too.
impl Record for About {
    const FORMAT: u64 = 1;
}

pub struct Session {
    pub id: SessionId,
    pub(super) dir: Dir,
    about: About,
}

/// Times are seconds since 1970.
#[derive(Debug, Serialize)]
pub struct Summary {
    pub session: String,
    pub project: Option<String>,
    pub created: u64,
    pub updated: u64,
    pub closed: Option<u64>,
    pub bytes: u64,
}

/// Holds the session's lock until it is dropped.
#[must_use]
pub(super) struct Locked(#[expect(dead_code, reason = "closing the file ends the lock")] File);

pub(super) fn lock(dir: &Dir, access: Access) -> disk::Result<Locked> {
    let file = if access == Access::Shared { dir.open_file(LOCK) } else { dir.ensure_file(LOCK) }?;
    disk::wait_for(|| file.try_lock(access), || ())?;
    Ok(Locked(file))
}

/// Whether a folder with no record holds anything that [`Root::claim`] would not have put there. It would be
/// deleted with the session.
fn is_foreign(dir: &Dir) -> disk::Result<bool> {
    let is_ours = |name: &OsString| {
        let name = name.to_string_lossy();
        [RECORD, LOCK, LOG, DAMAGED].contains(&disk::draft_of(&name).unwrap_or(&name))
    };
    let has_entries = dir.stat(LOG).optional()?.is_some_and(|log| log.size > 0);
    Ok(!dir.list()?.iter().all(is_ours) || has_entries && !dir.contains(LOCK)?)
}

impl Root {
    pub fn session(&self, id: &SessionId) -> Result<Option<Session>> {
        let Some(dir) = self.dir.open_dir(id.folder()).optional()? else { return Ok(None) };
        Ok(record::read(&dir, RECORD)?.map(|about| Session { id: id.clone(), dir, about }))
    }

    /// Passes over whatever else is in the root.
    pub fn sessions(&self) -> Result<Vec<Session>> {
        let names = self.dir.list()?;
        let folders =
            names.iter().filter(|name| self.dir.stat(name).is_ok_and(|stat| stat.kind == disk::Kind::Folder));
        folders.filter_map(|name| self.session(&SessionId::of_folder(name)?).transpose()).collect()
    }

    /// The session under its exclusive lock, and whether it had to be made.
    fn claim(&self, id: &SessionId) -> Result<(Session, Locked, bool)> {
        let (dir, locked) = loop {
            let dir = self.dir.ensure_dir(id.folder())?;
            // At each step, `cleanup` may have taken the folder away meanwhile.
            if !dir.contains(RECORD)?
                && is_foreign(&dir).optional()? == Some(true)
                && self.dir.leads_to(id.folder(), &dir)?
            {
                return Err(Error::ForeignFolder(dir.path().into()).into());
            }
            if let Some(locked) = lock(&dir, Access::Exclusive).optional()?
                && self.dir.leads_to(id.folder(), &dir)?
            {
                break (dir, locked);
            }
        };
        if let Some(about) = record::read(&dir, RECORD)? {
            return Ok((Session { id: id.clone(), dir, about }, locked, false));
        }
        // The record comes last, so whoever finds it knows that the folders above are durable.
        dir.ensure_file(LOG)?;
        dir.sync_upwards()?;
        let project = id.project.as_ref().map(|path| path.to_string_lossy().into());
        let about = About { project, created: now(), closed: None };
        record::write(&dir, RECORD, &about)?;
        Ok((Session { id: id.clone(), dir, about }, locked, true))
    }

    /// Makes the session if it is missing. The entry is durable when this returns.
    pub fn append(&self, id: &SessionId, entry: &Entry, activity: &Activity) -> Result<()> {
        let (session, locked, _) = self.claim(id)?;
        if session.about.closed.is_some() {
            return Err(Error::Closed(id.to_string()).into());
        }
        session.append(entry, &locked, activity)
    }

    /// Makes or reopens the session. `false` when it was open already.
    pub fn open(&self, id: &SessionId, activity: &Activity) -> Result<bool> {
        let (session, locked, is_new) = self.claim(id)?;
        if is_new {
            activity.facts().mutation = Mutation::Changed;
        }
        Ok(session.mark(None, &locked, activity)? || is_new)
    }

    /// `false` when it was closed already.
    pub fn close(&self, session: &Session, activity: &Activity) -> Result<bool> {
        let (session, locked, _) = self.claim(&session.id)?;
        session.mark(Some(now()), &locked, activity)
    }

    /// Deletes the session, unless it has been reopened since it was listed.
    pub fn delete_closed(&self, session: &Session, age: Duration, activity: &Activity) -> Result<bool> {
        let Some(_locked) = lock(&session.dir, Access::Exclusive).optional()? else { return Ok(false) };
        let is_listed_one = self.dir.leads_to(session.id.folder(), &session.dir)?;
        if !is_listed_one || !self.session(&session.id)?.is_some_and(|now| now.has_been_closed_for(age)) {
            return Ok(false);
        }
        let delete = || {
            self.dir.rename(
                session.id.folder(),
                &self.dir,
                format!("{TRASH}{}", random_hex(TRASH_DIGITS)),
            )?;
            Ok(self.dir.sync()?)
        };
        activity.commit(delete, || self.dir.contains(session.id.folder()).unwrap_or(false))?;
        Ok(true)
    }

    pub fn empty_trash(&self) -> Result<()> {
        for name in self.dir.list()? {
            let digits = name.to_str().and_then(|name| name.strip_prefix(TRASH));
            if digits.is_some_and(|digits| is_lower_hex(digits, TRASH_DIGITS)) {
                // A killed run may not have synced its rename, and a power cut would undo it.
                self.dir.sync()?;
                self.dir.remove_tree(name)?;
            }
        }
        Ok(())
    }
}

impl Session {
    fn mark(&self, closed: Option<u64>, _: &Locked, activity: &Activity) -> Result<bool> {
        if self.about.closed.is_some() == closed.is_some() {
            self.dir.sync()?;
            return Ok(false);
        }
        activity
            .commit(|| record::write(&self.dir, RECORD, &About { closed, ..self.about.clone() }), || false)?;
        Ok(true)
    }

    pub fn has_been_closed_for(&self, age: Duration) -> bool {
        self.about.closed.is_some_and(|closed| now().saturating_sub(closed) >= age.as_secs())
    }

    pub fn summary(&self) -> Result<Summary> {
        let About { project, created, closed } = self.about.clone();
        let log = self.dir.stat(LOG).optional()?;
        let updated = log.map_or(created, |log| log.modified.0.max(0) as u64);
        Ok(Summary {
            session: self.id.to_string(),
            project,
            created,
            updated,
            closed,
            bytes: log.map_or(0, |log| log.size),
        })
    }
}
