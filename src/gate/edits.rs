//! The hosts' file-edit tools, and the patch format that three of them share.

use serde::{Deserialize, Serialize};

use super::effect::Change;
use super::limits::Result;
use super::shell::{Scope, Shell, Status};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Edit {
    Write {
        path: String,
        content: String,
    },
    /// With no replacements, the result is unknown.
    Update {
        path: String,
        replacements: Vec<Replacement>,
    },
    Delete {
        path: String,
    },
    Move {
        path: String,
        to: String,
    },
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Replacement {
    pub old: String,
    pub new: String,
}

pub fn from_patch(patch: &str) -> Vec<Edit> {
    let mut edits = Vec::new();
    let mut moves = Vec::new();
    for line in patch.lines() {
        let header = line.trim().strip_prefix("*** ").and_then(|header| header.split_once(':'));
        match (header.map(|(kind, path)| (kind, path.trim().to_string())), edits.last_mut()) {
            (Some(("Add File", path)), _) => edits.push(Edit::Write { path, content: String::new() }),
            (Some(("Update File", path)), _) => {
                edits.push(Edit::Update { path, replacements: vec![Replacement::default()] })
            }
            (Some(("Delete File", path)), _) => edits.push(Edit::Delete { path }),
            (Some(("Move to", to)), Some(Edit::Update { path, .. })) => {
                moves.push(Edit::Move { path: path.clone(), to })
            }
            (_, Some(Edit::Write { content, .. })) => {
                content.extend(line.strip_prefix('+').into_iter().flat_map(|line| [line, "\n"]))
            }
            (_, Some(Edit::Update { replacements, .. })) => {
                replacements.extend(line.starts_with("@@").then(Replacement::default));
                if let (Some(hunk), Some((sign @ (" " | "-" | "+"), text))) =
                    (replacements.last_mut(), line.split_at_checked(1))
                {
                    hunk.old.extend((sign != "+").then_some([text, "\n"]).into_iter().flatten());
                    hunk.new.extend((sign != "-").then_some([text, "\n"]).into_iter().flatten());
                }
            }
            _ => {}
        }
    }
    edits.extend(moves);
    edits
}

/// The text after the replacements, if each has exactly one place to go. Hosts differ in what they do
/// with any other, so then the result is unknown.
fn replaced(text: &str, replacements: &[Replacement]) -> Option<String> {
    let mut real = replacements.iter().filter(|hunk| hunk.old != hunk.new).peekable();
    real.peek().filter(|_| replacements.len() <= 64)?;
    real.try_fold(text.to_string(), |text, Replacement { old, new }| {
        (!old.is_empty() && text.matches(old.as_str()).count() == 1).then(|| text.replacen(old, new, 1))
    })
}

pub fn follow(edits: &[Edit], shell: &mut Shell, scope: &Scope) -> Result<Status> {
    for edit in edits {
        let (verb, path) = match edit {
            Edit::Write { path, .. } => ("write", path),
            Edit::Update { path, .. } => ("edit", path),
            Edit::Delete { path } => ("delete", path),
            Edit::Move { path, .. } => ("move", path),
        };
        let home = path.strip_prefix("~/").zip(shell.places.variable("HOME"));
        let path = &home.map_or_else(|| path.clone(), |(rest, home)| format!("{home}/{rest}"));
        shell.as_command(&format!("{verb} {path}"), |shell| match edit {
            Edit::Write { content, .. } => {
                shell.change(path, Change::Edit(Some(content.as_str().into())), scope)
            }
            Edit::Update { replacements, .. } => {
                let text = shell.local_path(path, true, scope).and_then(|path| shell.view.read(&path));
                let result =
                    text.filter(|text| text.len() < 1 << 18).and_then(|text| replaced(&text, replacements));
                shell.change(path, Change::Edit(result.map(Into::into)), scope)
            }
            Edit::Delete { .. } => shell.change(path, Change::Delete, scope),
            Edit::Move { to, .. } => {
                shell.change(path, Change::MoveAway, scope)?;
                shell.change(to, Change::Replace(None), scope)
            }
        })?;
    }
    Ok(Status::Unknown)
}
