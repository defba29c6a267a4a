//! Divides a home folder into parts, each of which must only ever be seen whole.

use std::collections::{BTreeMap, BTreeSet};

use super::layout::{RECEIPT, Role, is_parked_slot, role};
use super::records::{entries, essence, json, without_installer};
use crate::tree::{Content, Fingerprint, Node, Tree, mask};

pub type Parts = BTreeMap<String, Fingerprint>;

#[derive(Clone, Default)]
pub struct State {
    /// Each generation, each quarantine slot, each memory, and every other file and link.
    pub parts: Parts,
    /// Records, and which folders there are.
    pub bookkeeping: Parts,
    pub has_journal: bool,
    pub debris: Vec<String>,
    /// Trees in staging that have a slot's name.
    pub parked: Parts,
}

/// The same for two trees that differ only in random names, inode numbers and times.
pub fn shape(tree: &Tree) -> Fingerprint {
    let one = |(path, node): (&String, &Node)| node.fingerprint(&mask(path), |bytes| essence(path, bytes));
    let mut shapes: Vec<[u8; 32]> = tree.0.iter().map(one).map(Into::into).collect();
    shapes.sort_unstable();
    blake3::hash(shapes.as_flattened())
}

impl State {
    pub fn of(tree: &Tree) -> Self {
        let mut state = Self::default();
        for (path, node) in &tree.0 {
            let file = || node.fingerprint("", |bytes| essence(path, bytes));
            match role(path) {
                // Its marker of an unreported rollback is bookkeeping, and the rest is not.
                _ if path == RECEIPT => {
                    let mut receipt = json(tree.file(path).unwrap_or_default());
                    receipt.as_object_mut().map(|fields| fields.remove("unreported_rollback"));
                    state.parts.insert(path.clone(), node.fingerprint("", |_| receipt.to_string().into()));
                    state.bookkeeping.insert(path.clone(), file());
                }
                Role::Generation => {
                    _ = state.parts.insert(path.clone(), tree.fingerprint_of(path, without_installer))
                }
                Role::Slot => add_slot(&mut state.parts, tree.fingerprint_of(path, without_installer)),
                Role::Other if node.content != Content::Folder => {
                    _ = state.parts.insert(path.clone(), file())
                }
                Role::Log => state.parts.extend(memory(tree, path).map(|memory| (path.clone(), memory))),
                Role::Journal => state.has_journal = true,
                Role::Bookkeeping => _ = state.bookkeeping.insert(path.clone(), file()),
                Role::Debris if is_parked_slot(path) => {
                    add_slot(&mut state.parked, tree.fingerprint_of(path, without_installer))
                }
                Role::Debris => state.debris.push(mask(path)),
                Role::Other => _ = state.bookkeeping.insert(path.clone(), blake3::hash(b"a folder")),
                Role::Inside | Role::Mutex => {}
            }
        }
        state
    }
}

/// A log counts only with its session's record, and only as far as its last whole line.
fn memory(tree: &Tree, log: &str) -> Option<Fingerprint> {
    tree.file(&format!("{}/session.json", log.strip_suffix("/log")?))?;
    let entries = entries(tree.file(log)?);
    (!entries.is_empty()).then(|| blake3::hash(entries.join("\n").as_bytes()))
}

/// A slot's ID is random, so it goes by its content.
fn add_slot(parts: &mut Parts, content: Fingerprint) {
    let mut names = (1..).map(|copy| format!("quarantine slot {} copy {copy}", &content.to_hex()[..12]));
    parts.insert(names.find(|name| !parts.contains_key(name)).unwrap(), content);
}

pub fn differences<'a>(one: &'a Parts, other: &'a Parts) -> BTreeSet<&'a str> {
    let names = one.keys().chain(other.keys());
    names.filter(|name| one.get(*name) != other.get(*name)).map(String::as_str).collect()
}
