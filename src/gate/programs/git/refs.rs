//! git commands that lose commits, here or on a remote.

use super::Git;
use crate::gate::effect::GitLoss;
use crate::gate::limits::Result;
use crate::gate::place::Zone;
use crate::gate::rule::Rule;

impl Git<'_, '_> {
    pub(super) fn push(&mut self) -> Result<()> {
        let refspecs = self.args.operands.get(1..).unwrap_or_default().to_vec();
        refspecs.iter().for_each(|refspec| self.call.shell.depends_on(refspec));
        let is_leased = self.args.has("--force-with-lease");
        let overwrites = self.args.has("-f --force --mirror -d --delete --prune")
            || refspecs
                .iter()
                .any(|refspec| refspec.starts_with('+') || refspec.starts_with(':') && refspec.len() > 1)
            || is_leased && self.args.has("--all --tags");
        if overwrites {
            self.call.shell.hazard(Rule::RemoteHistory, "", Some("git push"));
        } else if is_leased {
            let current = self.call.scope.saved.branch.clone();
            for refspec in if refspecs.is_empty() { vec!["HEAD"] } else { refspecs } {
                let target = refspec.rsplit(':').next().unwrap_or(refspec).trim_start_matches("refs/heads/");
                let target =
                    if matches!(target, "HEAD" | "@") { current.clone() } else { Some(target.into()) };
                self.lose(GitLoss::LeasedPush { target, current: current.clone() }, Rule::RemoteHistory)?;
            }
        }
        Ok(())
    }

    pub(super) fn delete_refs(&mut self, verb: &str) -> Result<()> {
        let deletes = self.args.has("-d --delete");
        let prefix = match verb {
            "branch" if self.args.has("-r --remotes") => return Ok(()),
            "branch" if self.args.has("-D") || deletes && self.args.has("-f --force") => "refs/heads/",
            "tag" if deletes => "refs/tags/",
            "update-ref" if deletes => "",
            _ => return Ok(()),
        };
        let mut names: Vec<_> = self.args.operands.iter().map(|name| format!("{prefix}{name}")).collect();
        names.retain(|name| !self.call.scope.saved.merged.iter().take(16).any(|merged| merged == name));
        let sole = self.call.scope.saved.sole_branch.as_ref().map(|name| format!("refs/heads/{name}"));
        let is_real =
            |git: &mut Self| git.root().is_some_and(|root| git.call.shell.places.zone(&root) != Zone::Temp);
        if let Some(name) = sole.filter(|name| names.contains(name) && is_real(self)) {
            self.call.shell.hazard(Rule::Branch, name, Some("git branch --no-merged"));
        }
        names.iter().for_each(|name| self.call.shell.depends_on(name));
        self.lose(GitLoss::Refs(names), Rule::Branch)
    }

    pub(super) fn rewrite(&mut self, verb: &str) {
        let destroys = match verb {
            "reflog" => matches!(self.args.operands.first(), Some(&("expire" | "delete" | "drop"))),
            "gc" => self.args.value("--prune").is_some_and(|age| matches!(age, "now" | "all")),
            _ => !self.args.has("--analyze"),
        };
        let is_scratch = self.root().is_some_and(|root| self.call.shell.places.zone(&root) == Zone::Temp);
        if destroys && !is_scratch {
            self.call.shell.hazard(Rule::History, "", Some("git clone --mirror . /tmp/rehearsal.git"));
        }
    }
}
