//! Reads and rewrites a `mainframe.lock`. A rewrite keeps the comments and line ends that it had.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use toml::Spanned;
use toml_edit::{DocumentMut, Item, Table, TableLike, Value};

use super::pin::parse_version;
use super::{Host, Pin};
use crate::activity::Activity;
use crate::archive::{BadIntegrity, Integrity};
use crate::platform::Platform;
use crate::user_file::UserFile;
use crate::{Code, Result, disk, record};

pub const LOCK_FILE: &str = "mainframe.lock";
const FORMAT: u64 = 1;

pub struct LockFile {
    pub path: PathBuf,
    pub pins: BTreeMap<Host, Pin>,
    /// Empty when there is no file.
    file: UserFile,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Stored {
    #[serde(rename = "format")]
    _format: Option<u64>,
    #[serde(default)]
    hosts: BTreeMap<Spanned<String>, StoredPin>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct StoredPin {
    version: Spanned<String>,
    #[serde(default)]
    unsigned: bool,
    integrity: BTreeMap<Spanned<String>, Spanned<String>>,
}

impl LockFile {
    /// A missing file pins nothing.
    pub fn read(path: &Path) -> Result<Self> {
        match UserFile::read(path, Code::LockInvalid)? {
            Some(file) => Self::parse(path, file),
            None => Self::from_text(path, ""),
        }
    }

    pub fn shipped() -> Result<Self> {
        Self::from_text(Path::new("the shipped lock"), include_str!("../../lock/mainframe.lock"))
    }

    fn from_text(path: &Path, text: &str) -> Result<Self> {
        Self::parse(path, UserFile::from_bytes(path, text.into(), Code::LockInvalid)?)
    }

    fn parse(path: &Path, file: UserFile) -> Result<Self> {
        record::check_format(path, file.format()?.unwrap_or(FORMAT), FORMAT)?;
        let mut pins = BTreeMap::new();
        for (name, stored) in file.parse::<Stored>()?.hosts {
            let mut integrity = BTreeMap::new();
            for (platform, sri) in &stored.integrity {
                let sha512 =
                    |sri: &String| sri.trim().parse().ok().filter(Integrity::is_sha512).ok_or(BadIntegrity);
                let (key, sri) =
                    (file.convert(platform, |name| name.parse::<Platform>())?, file.convert(sri, sha512)?);
                if integrity.insert(key, sri).is_some() {
                    return Err(file.mistake_at(platform.span(), format!("{key} is listed twice")).into());
                }
            }
            let version = file.convert(&stored.version, |text| parse_version(text))?;
            let host = file.convert(&name, |name| name.parse::<Host>())?;
            if pins.insert(host, Pin { version, unsigned: stored.unsigned, integrity }).is_some() {
                return Err(file.mistake_at(name.span(), format!("{host} is pinned twice")).into());
            }
        }
        Ok(Self { path: path.into(), pins, file })
    }

    /// Durably sets one pin. The caller read this lock under a lock that it still holds.
    pub fn write(&self, host: Host, pin: &Pin, new_mode: u32) -> Result<()> {
        Ok(disk::replace_path(&self.path, self.text_with(host, pin)?.as_bytes(), new_mode)?)
    }

    /// As [`LockFile::write`], as the commit point of an operation.
    pub fn commit(&self, host: Host, pin: &Pin, new_mode: u32, activity: &Activity) -> Result<()> {
        let is_untouched = || Self::read(&self.path).is_ok_and(|now| now.pins == self.pins);
        activity.commit(|| self.write(host, pin, new_mode), is_untouched)
    }

    fn text_with(&self, host: Host, pin: &Pin) -> Result<String> {
        let old = self.file.text().trim_start_matches('\u{feff}');
        let mut text = old.replace("\r\n", "\n");
        if self.file.format()?.is_none() {
            text.insert_str(0, &format!("format = {FORMAT}\n"));
        }
        let mistake = |error: toml_edit::TomlError| self.file.mistake_at(0..0, error.message());
        let mut document: DocumentMut = text.parse().map_err(mistake)?;
        if let Some(hosts) = child(document.as_table_mut(), "hosts") {
            set_pin(hosts, host, pin);
            hosts.sort_values();
        }
        renumber(document.as_table_mut(), &mut 0);
        let text = document.to_string();
        Ok(if old.contains("\r\n") { text.replace('\n', "\r\n") } else { text })
    }
}

fn set_pin(hosts: &mut dyn TableLike, host: Host, pin: &Pin) -> Option<()> {
    let spelling = hosts.iter().map(|(key, _)| key.to_owned()).find(|key| key.parse().ok() == Some(host));
    let entry = child(hosts, spelling.as_deref().unwrap_or(host.name()))?;
    set(entry, "version", pin.version.to_string());
    if pin.unsigned {
        set(entry, "unsigned", true);
    } else {
        entry.remove("unsigned");
    }
    let integrity = child(entry, "integrity")?;
    let keys: Vec<String> = integrity.iter().map(|(key, _)| key.into()).collect();
    for key in keys.iter().filter(|key| !pin.integrity.keys().any(|platform| platform.name() == *key)) {
        integrity.remove(key);
    }
    for (platform, sri) in &pin.integrity {
        set(integrity, platform.name(), sri.to_string());
    }
    integrity.sort_values();
    Some(())
}

fn child<'a>(parent: &'a mut dyn TableLike, key: &str) -> Option<&'a mut dyn TableLike> {
    if !parent.contains_key(key) {
        let mut table = Table::new();
        table.set_implicit(true);
        parent.insert(key, Item::Table(table));
    }
    parent.get_mut(key)?.as_table_like_mut()
}

/// Keeps the comments around a value that is already there.
fn set(table: &mut dyn TableLike, key: &str, value: impl Into<Value>) {
    let mut value = value.into();
    match table.get_mut(key).and_then(Item::as_value_mut) {
        Some(old) => {
            *value.decor_mut() = old.decor().clone();
            *old = value;
        }
        None => drop(table.insert(key, Item::Value(value))),
    }
}

/// Sections print in the order of their positions, so make that the sorted order.
fn renumber(table: &mut Table, next: &mut isize) {
    table.set_position(Some(*next));
    *next += 1;
    table.iter_mut().filter_map(|(_, item)| item.as_table_mut()).for_each(|inner| renumber(inner, next));
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(text: &str) -> LockFile {
        LockFile::from_text(Path::new(LOCK_FILE), text).unwrap()
    }

    #[test]
    fn the_shipped_lock_covers_every_host_on_every_platform() {
        let shipped = LockFile::shipped().unwrap();
        for host in Host::ALL {
            for platform in Platform::ALL {
                assert_eq!(shipped.pins[&host].target(host, platform).unwrap().name.payload(), host.name());
            }
        }
    }

    #[test]
    fn any_order_of_writes_gives_the_same_sorted_text() {
        let shipped = LockFile::shipped().unwrap();
        let mut random = fastrand::Rng::with_seed(11);
        for _ in 0..20 {
            let (mut text, mut hosts) = (String::new(), Host::ALL);
            random.shuffle(&mut hosts);
            for host in hosts {
                let mut other = shipped.pins[&random.choice(Host::ALL).unwrap()].clone();
                other.unsigned = random.bool();
                other.integrity.remove(&random.choice(Platform::ALL).unwrap());
                text = parse(&text).text_with(host, &other).unwrap();
                assert_eq!(parse(&text).pins[&host], other);
                text = parse(&text).text_with(host, &shipped.pins[&host]).unwrap();
            }
            assert_eq!(text, shipped.file.text());
        }
    }

    #[test]
    fn a_rewrite_keeps_comments_and_line_ends_in_any_toml_style() {
        let shipped = LockFile::shipped().unwrap();
        let sri = &shipped.pins[&Host::Codex].integrity[&Platform::LinuxX64];
        for body in [
            format!(
                "[hosts.Claude]\nversion = '1.0.0' # held\n[hosts.Claude.integrity]\nLINUX-X64 = '{sri}'\n"
            ),
            format!(
                "hosts = {{ claude = {{ version = '1.0.0', integrity = {{ linux-x64 = '{sri}' }} }} }} # held\n"
            ),
            format!("hosts.claude.integrity.linux-x64 = '{sri}'\nhosts.claude.version = '1.0.0' # held"),
        ] {
            let mut text = format!("\u{feff}# ours\n\n{body}").replace('\n', "\r\n");
            for host in Host::ALL {
                text = parse(&text).text_with(host, &shipped.pins[&host]).unwrap();
            }
            assert_eq!(parse(&text).pins, shipped.pins);
            assert!(text.contains("# ours\r\n") && text.contains("# held\r\n"), "{text}");
            assert!(!text.replace("\r\n", "").contains('\n'));
        }
    }
}
