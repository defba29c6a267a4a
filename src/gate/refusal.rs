//! The words of a denial, written for the agent that gets it and the person who reads over its shoulder.

use std::fmt::Write;

use super::rule::{Class, Rule};
use super::verdict::{Finding, Gate, Verdict};
use super::wildcard;
use crate::text::escape;

fn short(text: &str, most: usize) -> String {
    let end = text.floor_char_boundary(most);
    format!("{}{}", escape(&text[..end]), if end < text.len() { "…" } else { "" })
}

impl Finding {
    /// One sentence: the part of the command, and what it would lose.
    pub fn sentence(&self) -> String {
        let subject = if self.command.is_empty() {
            "The call".into()
        } else {
            format!("`{}`", short(&self.command, 200))
        };
        let detail =
            if self.detail.is_empty() { String::new() } else { format!(": {}", short(&self.detail, 600)) };
        format!("{subject} {}{detail} [{}, {}]", self.rule.meaning(), self.rule.id(), self.rule.tier().name())
    }

    pub fn advice(&self) -> Option<String> {
        match (self.rule, &self.instead) {
            (Rule::UnknownTarget, _) => {
                Some("Safe route: list the targets first, then name them plainly.".into())
            }
            (Rule::RemoteFiles, _) => {
                Some("Safe route: list the files there, and move them aside with `mv`.".into())
            }
            (Rule::Unparsable, _) => Some("Correct the syntax, and send it again.".into()),
            (Rule::Limit, _) => Some("Split it into smaller commands.".into()),
            (_, instead) => instead.as_ref().map(|route| format!("Safe route: `{}`", escape(route))),
        }
    }

    /// What a person would add to their policy to let this through for good, if anything can.
    pub fn policy_lines(&self, gate: &Gate) -> Option<String> {
        let quoted = |text: &str| serde_json::Value::from(text).to_string();
        (self.rule.class() != Class::Fixed && self.is_exact && self.command.len() <= 400).then(|| {
            let (project, pattern) =
                (quoted(&gate.project.to_string_lossy()), quoted(&wildcard::quote(&self.command)));
            format!("[project.{}]\nallow = [{}]", escape(&project), escape(&pattern))
        })
    }
}

/// `id` names the pending denial, when one could be stored.
pub fn text(verdict: &Verdict, gate: Option<&Gate>, id: Option<&str>) -> String {
    let mut text = String::from("mainframe stopped this call.");
    for finding in verdict.findings.iter().take(3) {
        let _ = write!(text, "\n{}", finding.sentence());
    }
    let Some(first) = verdict.findings.first() else { return text };
    text.extend(first.advice().map(|advice| format!("\n{advice}")));
    text.push_str("\nDo not look for another way to the same effect. Report this to the user, and go on with other work.");
    if let Some(id) = id {
        let _ = write!(
            text,
            "\nThe user can let this exact call through once, with `mainframe gate approve {id}`."
        );
    }
    if let Some((gate, lines)) = gate.and_then(|gate| Some((gate, first.policy_lines(gate)?))) {
        let file = gate.surroundings.folders.config.join(super::policy::USER_FILE);
        let _ = write!(
            text,
            "\nTo allow it from the next launch on, the user can add to {}:\n{lines}",
            escape(&file.to_string_lossy())
        );
    }
    text
}
