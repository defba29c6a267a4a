//! Turns a member's name into a safe relative path, and keeps the paths of one archive apart.

use std::collections::HashMap;

use super::{Flaw, limits};

#[derive(Default)]
pub struct Names {
    top: Option<String>,
    /// By the digest of the case-folded path. Digests keep the table small whatever the paths are.
    seen: HashMap<blake3::Hash, Seen>,
    entries: Tally,
    folders: Tally,
}

#[derive(Clone, Copy)]
struct Seen {
    spelling: blake3::Hash,
    is_folder: bool,
}

#[derive(Default)]
struct Tally {
    count: u64,
    bytes: u64,
}

impl Tally {
    fn add(&mut self, member: &str, bytes: usize) -> Result<(), Flaw> {
        self.count += 1;
        self.bytes += bytes as u64;
        within(member, "the number of members", self.count, limits::MEMBERS)?;
        within(member, "the bytes in all paths", self.bytes, limits::ALL_PATH_BYTES)
    }
}

pub fn within(member: &str, what: &'static str, amount: u64, limit: u64) -> Result<(), Flaw> {
    if amount <= limit {
        return Ok(());
    }
    Err(Flaw::MemberOverLimit { member: member.chars().take(200).collect(), what, limit })
}

impl Names {
    /// Counts an entry that stands for no file.
    pub fn count(&mut self, member: &str) -> Result<(), Flaw> {
        self.entries.add(member, 0)
    }

    /// How many files and folders the members so far stand for.
    pub fn total(&self) -> u64 {
        self.seen.len() as u64
    }

    /// The path below the top directory; empty for that directory itself.
    pub fn admit(&mut self, raw: &[u8], is_folder: bool) -> Result<String, Flaw> {
        let lossy = String::from_utf8_lossy(raw);
        let member = || lossy.to_string();
        within(&lossy, "the bytes in a path", raw.len() as u64, limits::PATH_BYTES)?;
        self.entries.add(&lossy, raw.len())?;
        let text = str::from_utf8(raw).map_err(|_| Flaw::NotUtf8 { member: member() })?;
        if text.contains(char::is_control) {
            return Err(Flaw::ControlCharacter { member: member() });
        }
        if text.starts_with('/') {
            return Err(Flaw::Absolute { member: member() });
        }
        let parts: Vec<&str> = text.split('/').filter(|part| !matches!(*part, "" | ".")).collect();
        if parts.contains(&"..") {
            return Err(Flaw::Traversal { member: member() });
        }
        let below = match parts.split_first() {
            None if is_folder => return Ok(String::new()),
            Some((top, below))
                if self.top.get_or_insert_with(|| (*top).into()) == top
                    && (is_folder || !below.is_empty()) =>
            {
                below
            }
            _ => return Err(Flaw::OutsideTop { member: member() }),
        };
        within(text, "the depth of a path", below.len() as u64, limits::PATH_DEPTH)?;
        let longest = below.iter().map(|part| part.len()).max().unwrap_or(0);
        within(text, "the bytes in one name", longest as u64, limits::NAME_BYTES)?;
        let path = below.join("/");
        self.claim(&path, is_folder, text)?;
        Ok(path)
    }

    /// Records `path` and the folders above it, up to the first one that is already known.
    fn claim(&mut self, mut path: &str, mut is_folder: bool, member: &str) -> Result<(), Flaw> {
        while !path.is_empty() {
            let this = Seen { spelling: blake3::hash(path.as_bytes()), is_folder };
            // Upper case first, so that letters with two lower cases, such as sigma, meet.
            match self.seen.insert(blake3::hash(path.to_uppercase().to_lowercase().as_bytes()), this) {
                Some(seen) if seen.spelling != this.spelling => {
                    return Err(Flaw::CaseTwin { member: member.into() });
                }
                Some(seen) if seen.is_folder != is_folder => {
                    return Err(Flaw::FileAndFolder { member: path.into() });
                }
                Some(_) => break,
                None if is_folder => self.folders.add(member, path.len())?,
                None => {}
            }
            (path, is_folder) = (path.rsplit_once('/').map_or("", |(parent, _)| parent), true);
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use std::path::{Component, Path};

    use super::*;

    #[test]
    fn admitted_paths_stay_inside_and_never_collide() {
        let mut random = fastrand::Rng::with_seed(6);
        let pieces = ["a", "A", "b", "/", "/", "/", ".", "..", "\n", "é", "É"];
        let mut admitted = 0;
        for _ in 0..3000 {
            let (mut names, mut files) = (Names::default(), Vec::<String>::new());
            loop {
                let tail: String = (0..random.usize(1..6)).map(|_| random.choice(pieces).unwrap()).collect();
                let Ok(path) = names.admit(format!("top/{tail}").as_bytes(), false) else { break };
                assert!(Path::new(&path).components().all(|part| matches!(part, Component::Normal(_))));
                for other in files.iter().filter(|other| **other != path) {
                    let (a, b) = (path.to_lowercase(), other.to_lowercase());
                    assert!(!Path::new(&a).starts_with(&b) && !Path::new(&b).starts_with(&a), "{a} {b}");
                }
                files.push(path);
                admitted += 1;
            }
        }
        assert!(admitted > 3000);
    }
}
