//! Reads mainframe's own files with parsers of the oracle's, leaving out what differs between runs.

use std::collections::BTreeMap;

use serde_json::Value;

/// What the file at `path` says, without inode numbers, times and random keys.
pub fn essence(path: &str, bytes: &[u8]) -> Vec<u8> {
    fn forget(value: &mut Value) {
        for (name, field) in value.as_object_mut().into_iter().flatten() {
            match name.as_str() {
                "inode" | "time" | "created" | "closed" => *field = field.is_null().into(),
                _ => forget(field),
            }
        }
    }
    if is_log(path) {
        let torn = if bytes.last().is_some_and(|last| *last != b'\n') { "torn" } else { "" };
        return format!("{:?}{torn}", entries(bytes)).into();
    }
    let is_record = bytes.starts_with(b"{") && !path.contains("/payload/");
    let Some(Ok(mut record)) = is_record.then(|| serde_json::from_slice(bytes)) else { return bytes.into() };
    forget(&mut record);
    record.to_string().into()
}

/// A release's receipt names the release that installed it, which in a retry may be the new one.
pub fn without_installer(name: &str, bytes: &[u8]) -> Vec<u8> {
    let mut receipt = if name == "receipt.json" { json(bytes) } else { Value::Null };
    if receipt["payload"]["name"] != "mainframe" {
        return bytes.into();
    }
    (receipt["installed_by"], receipt["bundle_id"]) = Default::default();
    receipt.to_string().into()
}

fn is_log(path: &str) -> bool {
    ["/log", "/.log.new"].iter().any(|end| path.ends_with(end))
}

/// The whole lines of a memory's log, oldest first, such as `checkpoint plan=first`.
pub fn entries(log: &[u8]) -> Vec<String> {
    let read = |line: &[u8]| {
        let (check, rest) = str::from_utf8(line).ok()?.split_at_checked(8)?;
        let [_, _time, kind, _importance, key, text] = rest.splitn(6, '\t').collect::<Vec<_>>()[..] else {
            return None;
        };
        let key = if kind == "discovery" { String::new() } else { format!("{key}=") };
        (check == format!("{:08x}", crc32fast::hash(rest.as_bytes()))).then(|| format!("{kind} {key}{text}"))
    };
    let lines = log.split_inclusive(|byte| *byte == b'\n').filter_map(|line| line.strip_suffix(b"\n"));
    lines.map(|line| read(line).unwrap_or_else(|| "damaged".into())).collect()
}

/// Each host's version in a lock.
pub fn pins(lock: &[u8]) -> BTreeMap<String, String> {
    let lock: toml::Table = toml::from_slice(lock).expect("a lock is TOML");
    let hosts = lock.get("hosts").and_then(toml::Value::as_table).into_iter().flatten();
    hosts.map(|(host, pin)| (host.clone(), pin["version"].as_str().unwrap().into())).collect()
}

pub fn json(bytes: &[u8]) -> Value {
    serde_json::from_slice(bytes).unwrap_or_default()
}
