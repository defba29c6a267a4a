//! `gate check` and `gate rules`.

use std::path::PathBuf;

use serde_json::json;

use crate::Result;
use crate::cli::output::{Output, table};
use crate::disk::{self, Dir};
use crate::folders::Folders;
use crate::gate::{Action, Class, Finding, Flags, Gate, Request, Rule, policy};

/// Text shows this many findings; JSON has them all.
const FINDINGS_SHOWN: usize = 10;

fn folder(named: Option<PathBuf>) -> Result<PathBuf> {
    let named = named.unwrap_or_else(|| ".".into());
    Dir::open(&named)?;
    Ok(named.canonicalize().map_err(|cause| disk::Error::io("open", named, cause))?)
}

pub fn check(
    folders: Folders,
    cwd: Option<PathBuf>,
    flags: Flags,
    mut words: Vec<String>,
    output: &Output,
) -> Result<()> {
    let cwd = folder(cwd)?;
    let gate = Gate::open(folders, &cwd, flags)?;
    let action = if words.len() == 1 { Action::Shell(words.remove(0)) } else { Action::Argv(words) };
    let verdict = gate.judge(&Request { tool: "check".into(), cwd, action });
    output.set_exit_status(u8::from(!verdict.passes()));
    let describe = |finding: &Finding| {
        json!({
            "rule": finding.rule, "tier": finding.rule.tier(), "command": finding.command,
            "detail": finding.detail, "message": finding.sentence(), "safe_route": finding.instead,
        })
    };
    let fields = json!({
        "verdict": if verdict.passes() { "pass" } else { "block" },
        "tier": verdict.tier(),
        "score": verdict.tier().score(),
        "findings": verdict.findings.iter().map(describe).collect::<Vec<_>>(),
    });
    output.document(&fields, || {
        let Some(first) = verdict.findings.first() else { return vec!["pass: no loss recognised".into()] };
        let mut lines: Vec<_> = verdict
            .findings
            .iter()
            .take(FINDINGS_SHOWN)
            .map(|finding| format!("block: {}", finding.sentence()))
            .collect();
        lines.extend(first.advice().map(|advice| format!("  {advice}")));
        if let Some(allow) = first.policy_lines(&gate) {
            let file = gate.surroundings.folders.config.join(policy::USER_FILE);
            lines.push(format!("  To allow it, add to {}:", file.display()));
            lines.extend(allow.lines().map(|line| format!("    {line}")));
        }
        lines
    });
    Ok(())
}

pub fn rules(folders: Folders, output: &Output) -> Result<()> {
    let Gate { policy, .. } = Gate::open(folders, &folder(None)?, Flags::default())?;
    let state = |rule: &Rule| match (rule.class(), policy.enforces(*rule)) {
        (Class::Fixed, _) => "always",
        (_, true) => "on",
        (_, false) => "off",
    };
    let describe = |rule: &Rule| json!({"id": rule, "tier": rule.tier(), "score": rule.tier().score(), "state": state(rule), "meaning": rule.meaning()});
    let rules: Vec<_> = Rule::ALL.iter().map(describe).collect();
    output.document(
        &json!({"threshold": policy.threshold, "profile": policy.profile, "rules": rules}),
        || {
            let row = |rule: &Rule| {
                [rule.id(), rule.tier().name(), state(rule), rule.meaning()].map(String::from).into()
            };
            table(&Rule::ALL.iter().map(row).collect::<Vec<_>>())
        },
    );
    Ok(())
}
