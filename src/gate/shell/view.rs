//! The disk as it would be at this point of the line: the real one, under what the line has done so far.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::ffi::OsString;
use std::path::{Component, Path, PathBuf};
use std::rc::Rc;

use crate::disk;
use crate::gate::limits::{COMMAND_BYTES, ENTRIES, LOOKUP_COST};
use crate::gate::{value, wildcard};

const MOST_LINKS: usize = 40;
const MOST_PLAIN_FOLDERS: usize = 4;
/// No system call takes a longer path.
const LONGEST_PATH: usize = 4096;
const DEEPEST_PATH: usize = 128;

/// Resolving a path costs more than its length, so an absurd one counts as unknown.
pub fn is_absurd(path: &str) -> bool {
    path.len() > LONGEST_PATH || path.bytes().filter(|&byte| byte == b'/').count() > DEEPEST_PATH
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Missing,
    File,
    Folder,
    Link,
}

#[derive(Clone, Debug)]
pub enum Entry {
    Gone,
    /// Made by the line, so nothing on the real disk is below it.
    Folder,
    /// Written by the line. The entries below it are its parts: the real files that went into it.
    File(Rc<String>),
    Link(PathBuf),
    /// What the real disk has at that path now stands here.
    Moved(PathBuf),
    Copied(PathBuf),
    /// Text that a program made from that real file, if these steps have worked.
    Reworked(PathBuf, u64),
}

#[derive(Default)]
pub struct View {
    entries: BTreeMap<PathBuf, Entry>,
    /// The origin and the path of each entry that is a move or a copy.
    holders: BTreeSet<(PathBuf, PathBuf)>,
    kinds: HashMap<OsString, Kind>,
    /// The last folders that were resolved. None has a link on its way.
    plain_folders: Vec<PathBuf>,
    parts_made: usize,
    listed: usize,
    work: usize,
}

fn kind_of(kind: std::fs::FileType) -> Kind {
    match kind {
        _ if kind.is_dir() => Kind::Folder,
        _ if kind.is_symlink() => Kind::Link,
        _ => Kind::File,
    }
}

fn below(base: &Path, rest: &Path) -> PathBuf {
    base.components().chain(rest.components()).collect()
}

impl Entry {
    pub fn file(text: &str) -> Self {
        Self::File(Rc::new(text.into()))
    }
}

impl View {
    /// The work done since the last call.
    pub fn take_work(&mut self) -> usize {
        std::mem::take(&mut self.work)
    }

    pub fn put(&mut self, path: PathBuf, entry: Entry) {
        if path.starts_with("/dev") && !path.starts_with("/dev/fd") && !path.starts_with("/dev/shm") {
            return;
        }
        self.plain_folders.retain(|folder| !folder.starts_with(&path));
        let hidden: Vec<_> = self.under(&path).map(|(path, _)| path.clone()).collect();
        for path in hidden {
            if let Some(Entry::Moved(origin) | Entry::Copied(origin)) = self.entries.remove(&path) {
                self.holders.remove(&(origin, path));
            }
        }
        self.work += LOOKUP_COST;
        if let Entry::Moved(origin) | Entry::Copied(origin) = &entry {
            self.holders.insert((origin.clone(), path.clone()));
        }
        self.entries.insert(path, entry);
    }

    /// A place below the file at `path` for one more part.
    pub fn new_part(&mut self, path: &Path) -> PathBuf {
        self.parts_made += 1;
        path.join(self.parts_made.to_string())
    }

    pub fn add_part(&mut self, path: &Path, part: Entry) {
        let place = self.new_part(path);
        self.put(place, part);
    }

    /// A real file is its own only part.
    pub fn parts(&mut self, path: &Path) -> Vec<Entry> {
        let parts = match (self.kind(path), self.entry(path)) {
            (_, Entry::File(_)) => self.under(path).skip(1).map(|(_, part)| part.clone()).collect(),
            (Kind::File, real) if !path.starts_with("/dev") => vec![real],
            _ => Vec::new(),
        };
        self.work += parts.len() * 100;
        parts
    }

    /// The file keeps its parts. Unless the line has written it, `text` must start with what it held.
    pub fn append(&mut self, path: &Path, text: String) {
        if let Some(Entry::File(old)) = self.entries.get_mut(path) {
            Rc::make_mut(old).push_str(&text);
            return;
        }
        let parts = self.parts(path);
        self.put(path.into(), Entry::File(text.into()));
        parts.into_iter().for_each(|part| self.add_part(path, part));
    }

    /// The holders of what the real disk has at or below `path`, those of `path` itself first.
    fn holders_from<'a>(&'a self, path: &'a Path) -> impl Iterator<Item = &'a (PathBuf, PathBuf)> {
        self.holders
            .range((path.to_owned(), PathBuf::new())..)
            .take_while(move |(origin, _)| origin.starts_with(path))
    }

    fn is_original(&self, holder: &Path) -> bool {
        matches!(self.entries.get(holder), Some(Entry::Moved(_)))
    }

    /// Whether the real file `origin` stands somewhere that is not at or below `path`.
    pub fn holds_outside(&mut self, origin: &Path, path: &Path) -> bool {
        self.work += self.holders_from(origin).count() * 200;
        self.holders_from(origin).any(|(_, holder)| !holder.starts_with(path) && self.is_original(holder))
    }

    /// What the line has put at or below `path`.
    pub fn under<'a>(&'a self, path: &'a Path) -> impl Iterator<Item = (&'a PathBuf, &'a Entry)> {
        self.entries.range(path.to_owned()..).take_while(move |(inner, _)| inner.starts_with(path))
    }

    /// What stands at `path`, in terms of the real disk.
    pub fn entry(&self, path: &Path) -> Entry {
        let nearest = path
            .ancestors()
            .find_map(|above| Some((self.entries.get(above)?, path.strip_prefix(above).ok()?)));
        match nearest {
            None => Entry::Moved(path.into()),
            Some((Entry::Moved(origin), rest)) => Entry::Moved(below(origin, rest)),
            Some((Entry::Copied(origin), rest)) => Entry::Copied(below(origin, rest)),
            Some((entry, rest)) if rest.as_os_str().is_empty() => entry.clone(),
            Some(_) => Entry::Gone,
        }
    }

    /// The copies at or below `path` may be gone, so they vouch for nothing.
    pub fn distrust_copies(&mut self, path: &Path) {
        let inner = self.entries.range(path.to_owned()..).take_while(|(inner, _)| inner.starts_with(path));
        for (holder, entry) in inner {
            self.work += 200;
            if let Entry::Copied(origin) = entry {
                self.holders.remove(&(origin.clone(), holder.clone()));
            }
        }
    }

    /// For a loss at `path`: each place to which the line moved or copied real files, with their origin.
    /// A copy of what is lost there is the original from now on.
    pub fn take_original(&mut self, path: &Path) -> Vec<(PathBuf, PathBuf)> {
        let mut concerned: BTreeSet<_> = self.holders_from(path).cloned().collect();
        let mut looked_at = concerned.len();
        for above in path.ancestors().skip(1).filter(|_| !self.holders.is_empty()) {
            let whole = self.holders_from(above).take_while(|(origin, _)| origin == above);
            concerned.extend(
                whole.inspect(|_| looked_at += 1).filter(|(_, holder)| self.is_original(holder)).cloned(),
            );
        }
        for (holder, entry) in self.under(path).inspect(|_| looked_at += 1) {
            if let Entry::Moved(origin) = entry {
                concerned.insert((origin.clone(), holder.clone()));
            }
        }
        self.work += looked_at * 200;
        let mut found = Vec::new();
        for (origin, holder) in concerned {
            // A copy that the line has changed since vouches for nothing.
            let vouches = self.is_original(&holder) || self.under(&holder).nth(1).is_none();
            self.entries.insert(holder.clone(), Entry::Moved(origin.clone()));
            found.extend(vouches.then_some((holder, origin)));
        }
        found
    }

    pub fn transfer(&mut self, from: &Path, to: &Path, keep: bool) {
        let inner = self
            .under(from)
            .filter_map(|(path, entry)| Some((below(to, path.strip_prefix(from).ok()?), entry.clone())));
        let moved: Vec<_> = std::iter::once((to.to_owned(), self.entry(from))).chain(inner).collect();
        if !keep {
            self.put(from.into(), Entry::Gone);
        }
        self.work += moved.len() * LOOKUP_COST;
        for (path, entry) in moved {
            self.put(
                path,
                match entry {
                    Entry::Moved(origin) if keep => Entry::Copied(origin),
                    other => other,
                },
            );
        }
    }

    pub fn kind(&mut self, path: &Path) -> Kind {
        self.work += path.as_os_str().len() * if self.entries.is_empty() { 3 } else { 16 };
        match self.entry(path) {
            Entry::Gone => Kind::Missing,
            Entry::Folder => Kind::Folder,
            Entry::File(_) | Entry::Reworked(..) => Kind::File,
            Entry::Link(_) => Kind::Link,
            Entry::Moved(real) | Entry::Copied(real) => {
                *self.kinds.entry(real.into()).or_insert_with_key(|real| {
                    self.work += LOOKUP_COST;
                    Path::new(real)
                        .symlink_metadata()
                        .map_or(Kind::Missing, |found| kind_of(found.file_type()))
                })
            }
        }
    }

    /// Resolves links and `..` in an absolute path. The last name is followed only if `follow`.
    pub fn resolve(&mut self, path: &Path, follow: bool) -> PathBuf {
        let names = |path: &Path| -> Vec<OsString> {
            path.components()
                .rev()
                .filter(|c| *c != Component::CurDir)
                .map(|c| c.as_os_str().into())
                .collect()
        };
        let known =
            self.plain_folders.iter().filter_map(|folder| Some((folder, path.strip_prefix(folder).ok()?)));
        let (start, rest) = known
            .max_by_key(|(folder, _)| folder.as_os_str().len())
            .map_or((Path::new("/"), path), |(folder, rest)| (folder.as_path(), rest));
        let (mut resolved, mut pending, mut links) = (start.to_owned(), names(rest), 0);
        self.work += path.as_os_str().len() * 4;
        while let Some(name) = pending.pop() {
            if name == ".." {
                resolved.pop();
                continue;
            }
            resolved.push(name);
            // These links lead to the gate's own descriptors, not to the command's.
            let is_own = || {
                ["/dev/fd", "/dev/stdin", "/dev/stdout", "/dev/stderr", "/proc/self"]
                    .iter()
                    .any(|own| resolved.starts_with(own))
            };
            if (follow || !pending.is_empty())
                && links < MOST_LINKS
                && self.kind(&resolved) == Kind::Link
                && !is_own()
            {
                let target = match self.entry(&resolved) {
                    Entry::Link(target) => Some(target),
                    Entry::Moved(real) | Entry::Copied(real) => real.read_link().ok(),
                    _ => None,
                };
                resolved.pop();
                pending.extend(target.as_deref().map(names).unwrap_or_default());
                links += 1;
            }
        }
        let folder = resolved.parent().filter(|folder| {
            links < MOST_LINKS && !folder.starts_with("/dev") && !folder.starts_with("/proc")
        });
        if let Some(folder) = folder.filter(|folder| !self.plain_folders.iter().any(|known| known == folder))
        {
            self.plain_folders.truncate(MOST_PLAIN_FOLDERS - 1);
            self.plain_folders.insert(0, folder.into());
        }
        resolved
    }

    pub fn read(&mut self, path: &Path) -> Option<Rc<str>> {
        match self.entry(path) {
            Entry::File(text) => {
                self.work += text.len();
                Some(text.as_str().into())
            }
            Entry::Moved(real) | Entry::Copied(real) if !real.starts_with("/dev") => {
                let bytes = disk::read_path(&real, COMMAND_BYTES as u64).ok()?;
                self.work += bytes.len() + LOOKUP_COST;
                Some(String::from_utf8_lossy(&bytes).into())
            }
            _ => None,
        }
    }

    /// The sorted names in a folder. `None` once too many were read.
    pub fn list(&mut self, folder: &Path) -> Option<Vec<(OsString, Kind)>> {
        let (mut names, entry) = (BTreeMap::new(), self.entry(folder));
        if matches!(entry, Entry::File(_)) {
            return Some(Vec::new());
        }
        if let Entry::Moved(real) | Entry::Copied(real) = entry {
            self.listed += 4;
            for entry in
                real.read_dir().into_iter().flatten().flatten().take(ENTRIES.saturating_sub(self.listed))
            {
                names.insert(entry.file_name(), entry.file_type().map_or(Kind::File, kind_of));
            }
        }
        let changed: Vec<_> = self.under(folder).map(|(path, _)| path.clone()).collect();
        self.listed += names.len() + changed.len();
        for path in changed.iter().filter(|path| path.parent() == Some(folder)) {
            names.insert(path.file_name()?.into(), self.kind(path));
        }
        (self.listed < ENTRIES)
            .then(|| names.into_iter().filter(|(_, kind)| *kind != Kind::Missing).collect())
    }

    /// The words that a wildcard becomes. `None` when there are too many files to tell.
    pub fn glob(&mut self, cwd: &str, pattern: &str, hidden: bool) -> Option<Vec<String>> {
        let found = self.glob_paths(cwd, pattern, hidden)?;
        let slash = if pattern.ends_with('/') { "/" } else { "" };
        Some(found.iter().map(|path| value::from_path(path) + slash).collect())
    }

    pub fn glob_paths(&mut self, cwd: &str, pattern: &str, hidden: bool) -> Option<Vec<PathBuf>> {
        if is_absurd(pattern) {
            return None;
        }
        let mut found = vec![PathBuf::from(if pattern.starts_with('/') { "/" } else { "" })];
        for step in pattern.split('/').filter(|step| !step.is_empty()) {
            if !wildcard::is_pattern(step) && !step.contains('(') {
                found.iter_mut().for_each(|path| path.push(wildcard::unquote(step)));
                self.work += found.len() * 16;
                continue;
            }
            let mut pending = std::mem::take(&mut found);
            pending.reverse();
            // `**` is taken to recurse, as it does in zsh and with `globstar`.
            let recurses = step == "**" && !pattern.ends_with("**");
            while let Some(base) = pending.pop() {
                let folder = self.resolve(&Path::new(cwd).join(&base), true);
                for (name, kind) in self.list(&folder)? {
                    let text = name.to_string_lossy();
                    self.work += step.len();
                    if text.starts_with('.') && !hidden && !step.starts_with('.') {
                    } else if recurses {
                        pending.extend((kind == Kind::Folder).then(|| base.join(&name)));
                    } else if extended_match(step, &text) {
                        found.push(base.join(&name));
                    }
                }
                found.extend(recurses.then_some(base));
            }
        }
        let (wants_folder, ends_in_pattern) =
            (pattern.ends_with('/'), wildcard::is_pattern(value::base_name(pattern)));
        if wants_folder || !ends_in_pattern {
            found.retain(|path| {
                let path = self.resolve(&Path::new(cwd).join(path), wants_folder);
                let kind = self.kind(&path);
                kind == Kind::Folder || kind != Kind::Missing && !wants_folder
            });
        }
        Some(found)
    }
}

/// Adds bash's `!(a|b)` and `@(a|b)`. Any other group is taken to match anything.
fn extended_match(pattern: &str, name: &str) -> bool {
    let group = pattern.split_once('(').and_then(|(head, rest)| Some((head, rest.rsplit_once(')')?)));
    let Some((head, (choices, tail))) = group.filter(|(head, _)| head.ends_with(['!', '@', '+', '*', '?']))
    else {
        return wildcard::matches(pattern, name);
    };
    let (head, operator) = head.split_at(head.len() - 1);
    let with = |middle: &str| wildcard::matches(&format!("{head}{middle}{tail}"), name);
    match operator {
        "@" => choices.split('|').any(with),
        "!" => with("*") && !choices.split('|').any(with),
        _ => with("*"),
    }
}
