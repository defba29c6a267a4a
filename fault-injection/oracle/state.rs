//! Divides a home folder into parts, each of which must only ever be seen whole.

use std::collections::{BTreeMap, BTreeSet};

use super::layout::{Role, is_parked_slot, role};
use crate::support::Release;
use crate::tree::{Content, Fingerprint, Tree, mask, mask_record};

pub type Parts = BTreeMap<String, Fingerprint>;

#[derive(Clone, Default)]
pub struct State {
    /// Each generation, each quarantine slot, and every other file and link.
    pub parts: Parts,
    pub bookkeeping: Parts,
    pub debris: Vec<String>,
    /// Trees in staging that have a slot's name.
    pub parked: Parts,
}

impl State {
    pub fn of(tree: &Tree) -> Self {
        let mut state = Self::default();
        for (path, node) in &tree.0 {
            let file = || node.fingerprint("", mask_record);
            match role(path) {
                Role::Generation => _ = state.parts.insert(path.clone(), tree.fingerprint_of(path)),
                Role::Slot => add_slot(&mut state.parts, tree.fingerprint_of(path)),
                Role::Other if node.content != Content::Folder => {
                    _ = state.parts.insert(path.clone(), file())
                }
                Role::Bookkeeping => _ = state.bookkeeping.insert(path.clone(), file()),
                Role::Debris if is_parked_slot(path) => {
                    add_slot(&mut state.parked, tree.fingerprint_of(path))
                }
                Role::Debris => state.debris.push(mask(path)),
                Role::Other | Role::Inside | Role::Mutex => {}
            }
        }
        state
    }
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

/// The pins, generations and slots in words, such as `pin codex 1.0.0, store codex 1.0.0`.
pub fn summary(tree: &Tree) -> Vec<String> {
    let mut words = Vec::new();
    for path in tree.0.keys() {
        match role(path) {
            Role::Generation => words.push(format!("store {}", payload(tree, path))),
            Role::Slot => words.push(format!("quarantine {}", payload(tree, path))),
            Role::Other if path.ends_with("/mainframe.lock") => {
                let pins = pins(tree.file(path).unwrap_or_default());
                words.extend(pins.iter().map(|(host, version)| format!("pin {host} {version}")));
            }
            _ => {}
        }
    }
    words.sort();
    words
}

/// Each host's version in a lock.
pub fn pins(lock: &[u8]) -> BTreeMap<String, String> {
    let lock: toml::Table = toml::from_slice(lock).expect("a lock is TOML");
    let hosts = lock.get("hosts").and_then(toml::Value::as_table).into_iter().flatten();
    hosts.map(|(host, pin)| (host.clone(), pin["version"].as_str().unwrap().into())).collect()
}

/// The fixture whose files the generation at `path` has, byte for byte and no others, or `damaged`.
pub fn payload(tree: &Tree, path: &str) -> String {
    let identify = || {
        let receipt: serde_json::Value =
            serde_json::from_slice(tree.file(&format!("{path}/receipt.json"))?).ok()?;
        let (name, version) = (receipt["payload"]["name"].as_str()?, receipt["payload"]["version"].as_str()?);
        let release = Release::new(name, version);
        let expected = BTreeMap::from([
            (release.entry_point.as_str(), (0o500, release.program())),
            ("lib/data.txt", (0o400, format!("data of {version}\n").into())),
            ("package.json", (0o400, release.package_json().into())),
        ]);
        let files = tree.below(&format!("{path}/payload")).filter_map(|(name, node)| match &node.content {
            Content::File(bytes) => Some((name, (node.mode, bytes.clone()))),
            _ => None,
        });
        tree.file(&format!("{path}/lease"))?;
        files.eq(expected).then(|| format!("{name} {version}"))
    };
    identify().unwrap_or_else(|| "damaged".into())
}
