//! Gives a staged tree its name in the store.

use super::staging::STAGED;
use super::{Error, Generation, GenerationName, Lifecycle, QuarantineId, StagedTree, State};
use crate::Result;

/// What to do when a corrupt generation has the name.
pub enum OnDamage {
    /// Fail, and suggest this command.
    Refuse { remedy: String },
    /// Move it to quarantine, unless it is in use.
    Replace,
    /// For payloads that their users open afresh each time, so that a swap cannot disturb them.
    ReplaceEvenIfHeld,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Publication {
    New,
    /// Another process got there first, and its generation authenticates.
    AlreadyThere,
    Repaired,
}

impl Lifecycle<'_> {
    /// The generation comes back held, and is durable.
    pub fn publish(&self, mut staged: StagedTree, on_damage: OnDamage) -> Result<(Generation, Publication)> {
        let name = staged.receipt.payload.generation_name();
        let publication = match (self.store.hold(&name)?, on_damage) {
            (State::Ready(winner), _) => {
                self.store.settle()?;
                return Ok((winner, Publication::AlreadyThere));
            }
            (State::Absent, _) => {
                self.commit_move(&staged.staging.folder, STAGED.as_ref(), &self.generations, name.as_ref())?;
                Publication::New
            }
            (State::Corrupt(problems), OnDamage::Refuse { remedy }) => {
                return Err(Error::Corrupt { name, problems, remedy }.into());
            }
            (State::Corrupt(_), on_damage) => {
                self.make_movable(&name)?;
                let _claim = matches!(on_damage, OnDamage::Replace).then(|| self.claim(&name)).transpose()?;
                self.swap_out_damaged(&mut staged, &name)?;
                Publication::Repaired
            }
        };
        let path = self.generations.join(&name);
        if !self.generations.leads_to(&name, &staged.folder)? {
            return Err(Error::Displaced { path }.into());
        }
        Ok((Generation { path, receipt: staged.receipt, lease: Some(staged.lease) }, publication))
    }

    /// After a crash here, the sweep of staging folders finishes the move to quarantine.
    fn swap_out_damaged(&self, staged: &mut StagedTree, name: &GenerationName) -> Result<()> {
        let slot = QuarantineId::random();
        self.activity.facts().quarantine_id = Some(slot.to_string());
        staged.staging.leave_for_sweep = true;
        let (staging, new) = (&staged.staging, &staged.folder);
        staging.folder.rename(STAGED, &staging.folder, &slot)?;
        staging.folder.sync()?;
        staging.parent.sync()?;

        let damaged = self.generations.stat(name)?;
        let swap = || {
            if staging.folder.exchange(&slot, &self.generations, name)? {
                self.generations.sync()?;
                staging.folder.rename_new(&slot, &self.quarantine, &slot)?;
                self.quarantine.sync()?;
            } else {
                // Two steps, between which the payload is absent.
                self.generations.rename_new(name, &self.quarantine, &slot)?;
                self.quarantine.sync()?;
                staging.folder.rename_new(&slot, &self.generations, name)?;
                self.generations.sync()?;
            }
            Ok(staging.folder.sync()?)
        };
        let is_untouched = || {
            self.generations.stat(name).is_ok_and(|now| now.same_file(&damaged))
                && staging.folder.leads_to(&slot, new).unwrap_or(false)
        };
        self.activity.commit(swap, is_untouched)?;
        staged.staging.leave_for_sweep = false;
        Ok(())
    }
}
