//! From a verdict to an answer: the agent's own work, approvals, saved copies and the audit log.

use std::path::PathBuf;

use super::ledger::{Ledger, Outcome};
use super::refusal;
use super::rule::Rule;
use super::verdict::{Gate, Request, Verdict};

/// Who makes a call.
#[derive(Clone, Copy, Debug)]
pub struct Caller<'a> {
    /// A host's name, or `exec`.
    pub host: &'a str,
    pub launch: Option<&'a str>,
}

#[derive(Debug)]
pub enum Decision {
    Pass,
    Deny { reason: String, verdict: Verdict },
}

impl Decision {
    /// A denial for a call that never reached a verdict.
    pub fn failure(rule: Rule, detail: impl ToString) -> Self {
        let verdict = Verdict::failure(rule, detail);
        Self::Deny { reason: refusal::text(&verdict, None, None), verdict }
    }
}

impl Verdict {
    /// The files that the call would lose, as far as they are listed.
    pub fn lost_files(&self) -> Vec<PathBuf> {
        let mut files: Vec<_> = self.findings.iter().flat_map(|finding| finding.lost.files.clone()).collect();
        files.sort_unstable();
        files.dedup();
        files
    }

    fn loses_only_project_files(&self) -> bool {
        self.findings.iter().all(|finding| {
            matches!(finding.rule, Rule::UnsavedFiles | Rule::IgnoredFiles) && !finding.lost.is_partial
        })
    }
}

impl Gate {
    /// Judges a call that is about to run, and records it.
    ///
    /// A state folder that cannot be written never turns a pass into a denial, or a full disk could not be
    /// cleaned up. It does the reverse: without saved copies or a spent approval, the denial stands.
    pub fn decide(&self, request: &Request, caller: Caller<'_>) -> Decision {
        let verdict = self.judge(request);
        let ledger = Ledger::open(&self.surroundings.folders).ok();
        let outcome = match &ledger {
            _ if verdict.passes() => Outcome::Passed,
            Some(ledger) => self.excuse(ledger, request, caller, &verdict).unwrap_or(Outcome::Denied),
            None => Outcome::Denied,
        };
        let mut id = None;
        if let Some(ledger) = &ledger {
            let _ = ledger.record(caller, &self.project, Some(request), &verdict, outcome);
            id = (outcome == Outcome::Denied).then(|| ledger.hold(request, caller, &verdict).ok()).flatten();
        }
        match outcome {
            Outcome::Denied => {
                Decision::Deny { reason: refusal::text(&verdict, Some(self), id.as_deref()), verdict }
            }
            _ => Decision::Pass,
        }
    }

    fn excuse(
        &self,
        ledger: &Ledger,
        request: &Request,
        caller: Caller<'_>,
        verdict: &Verdict,
    ) -> Option<Outcome> {
        let files = verdict.lost_files();
        let launch = caller
            .launch
            .filter(|_| verdict.loses_only_project_files())
            .and_then(|id| ledger.launch(id).ok()?);
        if launch.is_some_and(|launch| files.iter().all(|file| launch.came_later(file)))
            && ledger.save_copies(&self.project, &files).is_ok_and(|saved| saved.is_some())
        {
            return Some(Outcome::Saved);
        }
        ledger.spend_approval(request).ok()?.then(|| {
            let _ = ledger.save_copies(&self.project, &files);
            Outcome::Approved
        })
    }

    /// For a denial that the user's approver program has overruled: saves what copies fit, and logs it.
    pub fn overrule(&self, request: &Request, caller: Caller<'_>, verdict: &Verdict) -> crate::Result<()> {
        let ledger = Ledger::open(&self.surroundings.folders)?;
        ledger.save_copies(&self.project, &verdict.lost_files())?;
        ledger.record(caller, &self.project, Some(request), verdict, Outcome::Approved)
    }
}
