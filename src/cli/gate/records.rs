//! `gate log`, `pending`, `approve` and `undo`.

use std::io::IsTerminal;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use serde_json::json;

use crate::Result;
use crate::activity::{Facts, Mutation};
use crate::cli::driver::confirm;
use crate::cli::output::{Output, table};
use crate::folders::Folders;
use crate::gate::hook::settings::shell_line;
use crate::gate::ledger::{self, APPROVAL_LIFE, AuditEntry, Copies, Denial, Outcome};
use crate::gate::{Action, Edit, Ledger};
use crate::operation::Refusal;

/// The last second that the date format can spell.
const YEAR_9999: u64 = 253_402_300_799;

fn when(seconds: u64) -> String {
    humantime::format_rfc3339_seconds(SystemTime::UNIX_EPOCH + Duration::from_secs(seconds.min(YEAR_9999)))
        .to_string()
}

/// Reads from the ledger. Before the gate has ever run there is none, and nothing is made.
fn read<T>(folders: &Folders, list: impl FnOnce(&Ledger) -> Result<Vec<T>>) -> Result<Vec<T>> {
    Ledger::existing(folders)?.map_or(Ok(Vec::new()), |ledger| list(&ledger))
}

fn or_else(lines: Vec<String>, nothing: &str) -> Vec<String> {
    if lines.is_empty() { vec![nothing.into()] } else { lines }
}

fn changed(
    output: &Output,
    result: &'static str,
    is_changed: bool,
    lines: Vec<String>,
    details: serde_json::Value,
) {
    let facts = Facts {
        mutation: if is_changed { Mutation::Changed } else { Mutation::Unchanged },
        ..Facts::default()
    };
    let details = details.as_object().cloned().unwrap_or_default();
    output.success(None, &facts, crate::operation::Outcome { result, lines, details, after_report: None });
}

pub fn log(folders: &Folders, limit: usize, stopped: bool, output: &Output) -> Result<()> {
    let entries =
        read(folders, |ledger| ledger.log(limit, |entry| !stopped || entry.decision != Outcome::Passed))?;
    output.document(&json!({ "entries": entries }), || {
        let row = |entry: &AuditEntry| {
            let rule = entry.rule.as_deref().unwrap_or("-");
            [&when(entry.time), entry.decision.name(), rule, &entry.host, &entry.tool, &entry.project]
                .map(String::from)
                .into()
        };
        or_else(table(&entries.iter().map(row).collect::<Vec<_>>()), "the log has no such entries")
    });
    Ok(())
}

/// The whole call, line by line.
fn spell(action: &Action) -> Vec<String> {
    let marked =
        |mark: &str, text: &str| text.split('\n').map(|line| format!("{mark}{line}")).collect::<Vec<_>>();
    let edit = |edit: &Edit| match edit {
        Edit::Write { path, content } => [vec![format!("write {path}")], marked("+ ", content)].concat(),
        Edit::Update { path, replacements } => {
            let hunks = replacements
                .iter()
                .flat_map(|hunk| [marked("- ", &hunk.old), marked("+ ", &hunk.new)].concat());
            std::iter::once(format!("edit {path}")).chain(hunks).collect()
        }
        Edit::Delete { path } => vec![format!("delete {path}")],
        Edit::Move { path, to } => vec![format!("move {path} to {to}")],
    };
    match action {
        Action::Shell(text) => marked("", text),
        Action::Argv(argv) => vec![shell_line(argv)],
        Action::Edits(edits) => edits.iter().flat_map(edit).collect(),
    }
}

fn describe(denial: &Denial, most_lines: usize) -> Vec<String> {
    let (request, call) = (&denial.request, spell(&denial.request.action));
    let mut lines = vec![format!(
        "{}  {}  {}, in {}",
        denial.id(),
        when(denial.time),
        denial.host,
        request.cwd.display()
    )];
    lines.extend(call.iter().take(most_lines).map(|line| format!("  | {line}")));
    lines.extend((call.len() > most_lines).then(|| format!("  and {} more lines", call.len() - most_lines)));
    lines.extend(denial.reasons.iter().map(|reason| format!("  {reason}")));
    lines
}

pub fn pending(folders: &Folders, output: &Output) -> Result<()> {
    let denials = read(folders, Ledger::pending)?;
    let entry = |denial: &Denial| {
        json!({
            "id": denial.id(), "time": denial.time, "host": denial.host, "cwd": denial.request.cwd,
            "tool": denial.request.tool, "call": spell(&denial.request.action).join("\n"), "reasons": denial.reasons,
        })
    };
    output.document(&json!({ "denials": denials.iter().map(entry).collect::<Vec<_>>() }), || {
        or_else(
            denials.iter().flat_map(|denial| describe(denial, 5)).collect(),
            "nothing was denied in the last day",
        )
    });
    Ok(())
}

pub fn approve(folders: &Folders, id: &str, output: &Output) -> Result<()> {
    if output.json || !std::io::stdin().is_terminal() || !std::io::stderr().is_terminal() {
        return Err(ledger::Error::NoTerminal.into());
    }
    let ledger = Ledger::open(folders)?;
    let denial = ledger.denial(id)?;
    describe(&denial, usize::MAX).iter().for_each(|line| output.aside(line));
    if !confirm(output, "Let exactly this call through, once?") {
        return Err(Refusal::Declined.into());
    }
    ledger.approve(&denial)?;
    let line = format!(
        "approved: ask the agent to send the same call again within {} minutes",
        APPROVAL_LIFE.as_secs() / 60
    );
    changed(output, "approved", true, vec![line], json!({}));
    Ok(())
}

pub fn list_copies(folders: &Folders, output: &Output) -> Result<()> {
    let all = read(folders, Ledger::copies)?;
    output.document(&json!({ "copies": all }), || {
        let describe = |copies: &Copies| {
            let names =
                copies.files.iter().map(|file| file.path.strip_prefix(&copies.project).unwrap_or(&file.path));
            let mut lines =
                vec![format!("{}  {}  {}", copies.id, when(copies.time), copies.project.display())];
            lines.extend(names.take(10).map(|name| format!("  {}", name.display())));
            lines
                .extend((copies.files.len() > 10).then(|| format!("  and {} more", copies.files.len() - 10)));
            lines
        };
        or_else(all.iter().flat_map(describe).collect(), "no copies are saved")
    });
    Ok(())
}

pub fn undo(folders: &Folders, id: &str, to: Option<&Path>, output: &Output) -> Result<()> {
    let restored = Ledger::open(folders)?.restore(id, to)?;
    let listed = |verb: &str, paths: &[PathBuf]| {
        paths.iter().map(|path| format!("{verb} {}", path.display())).collect::<Vec<_>>()
    };
    let lines = [listed("restored", &restored.written), listed("already there:", &restored.present)].concat();
    let is_changed = !restored.written.is_empty();
    let Some(first) = restored.occupied.first() else {
        let result = if is_changed { "restored" } else { "already-restored" };
        changed(
            output,
            result,
            is_changed,
            lines,
            json!({"restored": restored.written, "present": restored.present}),
        );
        return Ok(());
    };
    let error =
        ledger::Error::Occupied { id: id.into(), count: restored.occupied.len(), first: first.clone() };
    let facts = Facts {
        mutation: if is_changed { Mutation::Changed } else { Mutation::Unchanged },
        notes: lines,
        ..Facts::default()
    };
    output.failure(None, &facts, &error.into());
    Ok(())
}
