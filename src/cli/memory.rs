//! Runs `mainframe awm`: the verbs that change a memory. Those that read one are in `memory_read`.

use std::io::Read;
use std::time::Duration;

use super::memory_args::{MemoryArgs, Verb};
use super::memory_read as read;
use super::output::Output;
use crate::activity::Activity;
use crate::folders::Folders;
use crate::memory::{Entry, Error, Importance, Kind, Root, Session, SessionId, TEXT_BYTES, progress_text};
use crate::operation::Outcome;
use crate::retention::size;
use crate::{Result, disk};

/// The memory that a command is about.
pub struct Memory<'a> {
    pub folders: Folders,
    pub id: SessionId,
    pub output: &'a Output,
    pub activity: Activity,
}

pub fn run(MemoryArgs { session, verb }: MemoryArgs, output: &Output) -> Result<()> {
    let name = if let Verb::Init { name: Some(name) } = &verb { Some(name.clone()) } else { session };
    let id = match &name {
        Some(name) => SessionId::named(name)?,
        None => SessionId::of_project(&std::env::current_dir().map_err(|e| disk::Error::io("open", ".", e))?),
    };
    let memory = Memory { folders: Folders::from_env()?, id, output, activity: Activity::unobserved() };
    if let Err(error) = memory.run(verb) {
        output.failure(None, &memory.activity.facts(), &error);
    }
    Ok(())
}

/// `-` stands for stdin.
fn text(argument: String) -> Result<String> {
    if argument != "-" {
        return Ok(argument);
    }
    let mut bytes = Vec::new();
    let read = std::io::stdin().take(TEXT_BYTES as u64 + 1).read_to_end(&mut bytes);
    if read.map_err(|cause| disk::Error::io("read", "stdin", cause))? > TEXT_BYTES {
        return Err(Error::TooLarge.into());
    }
    Ok(String::from_utf8(bytes).map_err(|_| Error::NotText)?)
}

impl Memory<'_> {
    fn run(&self, verb: Verb) -> Result<()> {
        let outcome = match verb {
            Verb::List => return read::list(self),
            Verb::Get { key, kind, raw } => return read::get(self, &key, kind, raw),
            Verb::Find { words, limit } => return read::find(self, &words.join(" "), limit),
            Verb::Context(budget) => return read::context(self, read::Frame::context(self, budget.tokens)?),
            Verb::Export => return read::export(self),
            Verb::Handoff { note, budget } => {
                let frame = read::Frame::handoff(self, budget.tokens)?;
                if let Some(note) = note {
                    self.store(Entry::new(
                        Kind::Handoff,
                        "handoff".into(),
                        text(note)?,
                        Importance::Critical,
                    )?)?;
                }
                return read::context(self, frame);
            }
            Verb::Checkpoint { key, value, weight } => {
                self.store(Entry::new(Kind::Checkpoint, key, text(value)?, weight.importance)?)?
            }
            Verb::Discovery { text: found, weight } => {
                self.store(Entry::discovery(text(found)?, weight.importance)?)?
            }
            Verb::Progress { task, fraction, note, weight } => {
                let value = progress_text(&fraction, note.map(text).transpose()?)?;
                self.store(Entry::new(Kind::Progress, task, value, weight.importance)?)?
            }
            Verb::Init { .. } => match Root::create(&self.folders)?.open(&self.id, &self.activity)? {
                true => Outcome::new("opened", format!("opened session {}", self.id)),
                false => Outcome::new("already-open", format!("session {} is open", self.id)),
            },
            Verb::Compact => self.compact()?,
            Verb::Close => self.close()?,
            Verb::Cleanup { older_than, dry_run } => self.cleanup(older_than, dry_run)?,
        };
        self.output.success(None, &self.activity.facts(), outcome.with("session", self.id.to_string()));
        Ok(())
    }

    /// `None` for a project that has no memory yet. A named session must exist.
    pub fn session(&self) -> Result<Option<Session>> {
        match Root::existing(&self.folders)?.map(|root| root.session(&self.id)).transpose()?.flatten() {
            None if !self.id.is_project() => Err(Error::NoSession(self.id.to_string()).into()),
            found => Ok(found),
        }
    }

    fn store(&self, entry: Entry) -> Result<Outcome<'static>> {
        Root::create(&self.folders)?.append(&self.id, &entry, &self.activity)?;
        let line = format!("stored {} {}", entry.kind.name(), entry.key);
        Ok(Outcome::new("stored", line).with("kind", entry.kind).with("key", entry.key))
    }

    /// The bytes that it freed.
    fn compact_one(&self, session: &Session) -> Result<u64> {
        let compacted = session.compact(&self.activity)?;
        if compacted.damaged_lines > 0 {
            let (count, path) = (compacted.damaged_lines, session.damaged_file());
            self.activity.note(format!("{count} damaged lines were moved to {}", path.display()));
        }
        Ok(compacted.freed_bytes)
    }

    fn compact(&self) -> Result<Outcome<'static>> {
        let freed = self.session()?.map_or(Ok(0), |session| self.compact_one(&session))?;
        let result = if freed > 0 { "compacted" } else { "already-compact" };
        Ok(Outcome::new(result, format!("freed {}", size(freed))).with("freed_bytes", freed))
    }

    fn close(&self) -> Result<Outcome<'static>> {
        let session = self.session()?.ok_or_else(|| Error::NoSession(self.id.to_string()))?;
        self.compact_one(&session)?;
        Ok(match Root::create(&self.folders)?.close(&session, &self.activity)? {
            true => Outcome::new("closed", format!("closed session {}", self.id)),
            false => Outcome::new("already-closed", format!("session {} is closed", self.id)),
        })
    }

    fn cleanup(&self, age: Duration, dry_run: bool) -> Result<Outcome<'static>> {
        let (mut deleted, mut freed) = (Vec::new(), 0);
        if let Some(root) = Root::existing(&self.folders)? {
            let mut sessions = root.sessions()?;
            sessions.retain(|session| self.id.is_project() || session.id == self.id);
            // Deleting comes first, as it makes the room that compaction needs.
            let (old, kept): (Vec<_>, Vec<_>) = sessions.iter().partition(|one| one.has_been_closed_for(age));
            for session in old {
                let bytes = session.summary()?.bytes;
                if dry_run || root.delete_closed(session, age, &self.activity)? {
                    deleted.push(session.id.to_string());
                    freed += bytes;
                }
            }
            if !dry_run {
                root.empty_trash()?;
                freed += kept.into_iter().map(|session| self.compact_one(session)).sum::<Result<u64>>()?;
            }
        }
        let (result, delete, free) = match (dry_run, freed == 0 && deleted.is_empty()) {
            (true, _) => ("would-clean", "would delete", "would free"),
            (false, true) => ("already-clean", "deleted", "freed"),
            (false, false) => ("cleaned", "deleted", "freed"),
        };
        let mut outcome = Outcome::new(result, format!("{free} {}", size(freed)));
        outcome.lines.splice(..0, deleted.iter().map(|id| format!("{delete} session {id}")));
        Ok(outcome.with("deleted", deleted).with("freed_bytes", freed))
    }
}
