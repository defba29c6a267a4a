//! A folder's whole content in memory, read and written with the standard library alone.

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use crate::support::sandbox::set_mode;
use crate::tracer::FORKS;

#[derive(Clone, PartialEq, Eq)]
pub enum Content {
    Folder,
    File(Vec<u8>),
    Link(PathBuf),
}

#[derive(Clone, PartialEq, Eq)]
pub struct Node {
    pub mode: u32,
    pub content: Content,
}

/// By relative path.
#[derive(Clone, Default)]
pub struct Tree(pub BTreeMap<String, Node>);

pub type Fingerprint = blake3::Hash;

impl Tree {
    /// What another thread deletes meanwhile is left out.
    pub fn read(root: &Path) -> Self {
        let (mut tree, mut folders) = (Self::default(), vec![String::new()]);
        while let Some(folder) = folders.pop() {
            for entry in fs::read_dir(root.join(&folder)).into_iter().flatten().flatten() {
                let path = format!("{folder}{}", entry.file_name().to_string_lossy());
                let Some(node) = Node::read(&entry) else { continue };
                if node.content == Content::Folder {
                    folders.push(format!("{path}/"));
                }
                tree.0.insert(path, node);
            }
        }
        tree
    }

    /// Makes `root` hold this and nothing else.
    pub fn write(&self, root: &Path) {
        empty(root);
        for (path, node) in &self.0 {
            let path = root.join(path);
            match &node.content {
                Content::Folder => fs::create_dir(path),
                Content::Link(target) => std::os::unix::fs::symlink(target, path),
                Content::File(bytes) => {
                    let _no_forks = (node.mode & 0o100 != 0).then(|| FORKS.write());
                    fs::write(path, bytes)
                }
            }
            .unwrap();
        }
        for (path, node) in self.0.iter().rev().filter(|(_, node)| !matches!(node.content, Content::Link(_)))
        {
            set_mode(&root.join(path), node.mode);
        }
    }

    pub fn file(&self, path: &str) -> Option<&[u8]> {
        match &self.0.get(path)?.content {
            Content::File(bytes) => Some(bytes),
            _ => None,
        }
    }

    /// What is in `folder` at any depth, by the path from there.
    pub fn below(&self, folder: &str) -> impl Iterator<Item = (&str, &Node)> + use<'_> {
        let prefix = format!("{folder}/");
        let from = self.0.range(prefix.clone()..);
        from.map_while(move |(path, node)| Some((path.strip_prefix(&prefix)?, node)))
    }

    /// Every name, mode and byte at and below `path`. `prepare` may leave something out of a file.
    pub fn fingerprint_of(&self, path: &str, prepare: fn(&str, &[u8]) -> Vec<u8>) -> Fingerprint {
        let mut hasher = blake3::Hasher::new();
        for (name, node) in [("", &self.0[path])].into_iter().chain(self.below(path)) {
            hasher.update(node.fingerprint(name, |bytes| prepare(name, bytes)).as_bytes());
        }
        hasher.finalize()
    }
}

impl Node {
    fn read(entry: &fs::DirEntry) -> Option<Self> {
        let metadata = entry.metadata().ok()?;
        let content = match metadata.file_type() {
            kind if kind.is_dir() => Content::Folder,
            kind if kind.is_symlink() => Content::Link(entry.path().read_link().ok()?),
            _ => Content::File(fs::read(entry.path()).ok()?),
        };
        Some(Self { mode: metadata.mode() & 0o7777, content })
    }

    pub fn fingerprint(&self, name: &str, prepare: impl Fn(&[u8]) -> Vec<u8>) -> Fingerprint {
        let (kind, bytes) = match &self.content {
            Content::Folder => ("folder", Vec::new()),
            Content::File(bytes) => ("file", prepare(bytes)),
            Content::Link(target) => ("link", target.as_os_str().as_encoded_bytes().into()),
        };
        let mut hasher = blake3::Hasher::new();
        hasher.update(format!("{name}\0{kind}\0{:o}\0", self.mode).as_bytes()).update(&bytes).finalize()
    }
}

fn empty(folder: &Path) {
    for entry in fs::read_dir(folder).unwrap().map(Result::unwrap) {
        if entry.file_type().unwrap().is_dir() {
            set_mode(&entry.path(), 0o700);
            empty(&entry.path());
            fs::remove_dir(entry.path()).unwrap();
        } else {
            fs::remove_file(entry.path()).unwrap();
        }
    }
}

/// Puts `*` for what differs between runs: 16 or more hex digits, and the bootstrap script's process ID.
pub fn mask(text: &str) -> String {
    if let Some((before, after)) = text.split_once("/download.") {
        return format!("{before}/download.*{}", after.trim_start_matches(|c: char| c.is_ascii_digit()));
    }
    let (bytes, mut masked, mut copied, mut start) = (text.as_bytes(), String::new(), 0, 0);
    for end in 0..=bytes.len() {
        if end == bytes.len() || !matches!(bytes[end], b'0'..=b'9' | b'a'..=b'f') {
            if end - start >= 16 {
                masked += &text[copied..start];
                masked.push('*');
                copied = end;
            }
            start = end + 1;
        }
    }
    masked + &text[copied..]
}
