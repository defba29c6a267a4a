//! Says what a home folder holds by comparing it with the fixtures, and with no run of the product.

use std::collections::BTreeMap;

use super::layout::{Role, role};
use super::records::{entries, json, pins};
use super::release;
use crate::support::Release;
use crate::support::releases::Contents;
use crate::tree::{Content, Tree};

/// Sorted phrases such as `pin codex 1.0.0` and `store codex 1.0.0`.
pub fn summary(tree: &Tree) -> Vec<String> {
    let mut words = Vec::new();
    for path in tree.0.keys() {
        let bytes = tree.file(path).unwrap_or_default();
        match role(path) {
            Role::Generation => words.push(format!("store {}", payload(tree, path))),
            Role::Slot => words.push(format!("quarantine {}", payload(tree, path))),
            Role::Journal => words.push("journal".into()),
            Role::Log => words.extend(entries(bytes)),
            Role::Other if path.ends_with("/mainframe.lock") => {
                words.extend(pins(bytes).iter().map(|(host, version)| format!("pin {host} {version}")));
            }
            _ => {}
        }
    }
    words.extend(release::running(tree).unwrap().map(|version| format!("runs {}", release_label(&version))));
    words.sort();
    words
}

/// The fixture whose files the generation at `path` has, byte for byte and no others, or `damaged`.
pub fn payload(tree: &Tree, path: &str) -> String {
    let identify = || {
        let receipt = json(tree.file(&format!("{path}/receipt.json"))?);
        let (name, version) = (receipt["payload"]["name"].as_str()?, receipt["payload"]["version"].as_str()?);
        let files = tree.below(&format!("{path}/payload")).filter_map(|(name, node)| match &node.content {
            Content::File(bytes) => Some((name.to_owned(), (node.mode, bytes.clone()))),
            _ => None,
        });
        tree.file(&format!("{path}/lease"))?;
        let (label, expected) =
            if name == "mainframe" { release_fixture(version) } else { host_fixture(name, version) };
        files.eq(expected).then_some(label)
    };
    identify().unwrap_or_else(|| "damaged".into())
}

/// Each file's mode and bytes.
type Files = BTreeMap<String, (u32, Vec<u8>)>;

fn host_fixture(host: &str, version: &str) -> (String, Files) {
    let release = Release::new(host, version);
    let files = [
        (release.entry_point.clone(), (0o500, release.program())),
        ("lib/data.txt".into(), (0o400, format!("data of {version}\n").into())),
        ("package.json".into(), (0o400, release.package_json().into())),
    ];
    (format!("{host} {version}"), files.into())
}

/// The fixtures differ in their first digit.
fn release_label(version: &str) -> String {
    format!("release {}", &version[..1])
}

fn release_fixture(version: &str) -> (String, Files) {
    let files = Contents::new(version[..1].parse().unwrap()).files.into_iter();
    let mode = |path: &str| if path.starts_with("bin/") { 0o500 } else { 0o400 };
    (release_label(version), files.map(|(path, bytes)| (path.clone(), (mode(&path), bytes))).collect())
}
