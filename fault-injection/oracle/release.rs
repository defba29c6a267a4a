//! What must hold of mainframe's own install in every state, old or new.

use std::path::{Component, PathBuf};

use super::Verdict;
use super::layout::{JOURNAL, LINK, RECEIPT};
use super::records::json;
use crate::tree::{Content, Tree};

/// More links than this in a row are a loop.
const HOPS: usize = 4;

/// The version that the `mainframe` command starts, if there is such a command.
pub fn running(tree: &Tree) -> Verdict<Option<String>> {
    if !tree.0.contains_key(LINK) {
        return Ok(None);
    }
    let mut path = PathBuf::from(LINK);
    for _ in 0..HOPS {
        let Some(Content::Link(target)) = tree.0.get(&*path.to_string_lossy()).map(|node| &node.content)
        else {
            break;
        };
        path.pop();
        for part in target.components() {
            if part == Component::ParentDir { _ = path.pop() } else { path.push(part) }
        }
    }
    let payload = path.to_str().and_then(|path| path.strip_suffix("/bin/mainframe"));
    let version = payload.and_then(|payload| tree.file(&format!("{payload}/VERSION")));
    let version = version.ok_or_else(|| format!("the command leads nowhere: {}", path.display()))?;
    Ok(Some(String::from_utf8_lossy(version).trim().into()))
}

/// The command works, and only a journal may let it differ from the install receipt.
pub fn check(tree: &Tree) -> Verdict {
    let (running, receipt) = (running(tree)?, tree.file(RECEIPT).map(json).unwrap_or_default());
    let recorded = receipt["current"]["version"].as_str();
    if running.as_deref() == recorded
        || (tree.0.contains_key(JOURNAL) && running.is_some() >= recorded.is_some())
    {
        return Ok(());
    }
    Err(format!("the command runs {running:?}, and the receipt says {recorded:?}"))
}
