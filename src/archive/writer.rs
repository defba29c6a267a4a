//! Writes a read-only tree, hashing each file as it goes. When it finishes, all of it is durable.

use super::syncer::Syncer;
use super::{FOLDER_MODE, FileEntry, Tree};
use crate::Result;
use crate::disk::{Dir, File};

/// Writeback starts after this many bytes, so that the disk works while we still inflate.
const WRITEBACK_BYTES: u64 = 8 << 20;

/// Paths must be relative and free of `.` and `..`.
pub struct TreeWriter<'a> {
    root: &'a Dir,
    /// The open folders that lead to the last path used.
    trail: Vec<(String, Dir)>,
    syncer: Syncer,
    tree: Tree,
}

pub struct FileWriter {
    path: String,
    /// `None` for a repeated path, whose content is only compared.
    file: Option<File>,
    executable: bool,
    hasher: blake3::Hasher,
    size: u64,
    written_back: u64,
}

impl FileWriter {
    pub fn write(&mut self, bytes: &[u8]) -> Result<()> {
        self.hasher.update(bytes);
        self.size += bytes.len() as u64;
        let Some(file) = &self.file else { return Ok(()) };
        file.write(bytes)?;
        if self.size - self.written_back >= WRITEBACK_BYTES {
            // Whole blocks only, or the next write would wait for the last one to reach the disk.
            let end = self.size - self.size % WRITEBACK_BYTES;
            file.start_writeback(self.written_back, end - self.written_back)?;
            self.written_back = end;
        }
        Ok(())
    }
}

impl<'a> TreeWriter<'a> {
    pub fn new(root: &'a Dir) -> Self {
        Self { root, trail: Vec::new(), syncer: Syncer::default(), tree: Tree::default() }
    }

    /// Opens the folder at `path`, making whatever part of it is new.
    pub fn folder(&mut self, path: &str) -> Result<&Dir> {
        let parts = || path.split('/').filter(|part| !part.is_empty());
        let shared = self.trail.iter().zip(parts()).take_while(|((open, _), part)| open == part).count();
        self.trail.truncate(shared);
        for (depth, part) in parts().enumerate().skip(shared) {
            let parent = self.trail.last().map_or(self.root, |(_, dir)| dir);
            let is_new = self.tree.folders.insert(parts().take(depth + 1).collect::<Vec<_>>().join("/"));
            let dir = if is_new { parent.create_dir(part) } else { parent.open_dir(part) }?;
            self.trail.push((part.into(), dir));
        }
        Ok(self.trail.last().map_or(self.root, |(_, dir)| dir))
    }

    pub fn begin(&mut self, path: String, executable: bool) -> Result<FileWriter> {
        let (parent, name) = path.rsplit_once('/').unwrap_or(("", &path));
        let is_new = !self.tree.files.contains_key(&path);
        let file = if is_new { Some(self.folder(parent)?.create_file(name)?) } else { None };
        Ok(FileWriter { path, file, executable, hasher: blake3::Hasher::new(), size: 0, written_back: 0 })
    }

    /// `false` if the path was written before, with other content or another mode.
    pub fn end(&mut self, writer: FileWriter) -> Result<bool> {
        let FileWriter { path, file, executable, hasher, size, .. } = writer;
        let entry = FileEntry { size, executable, blake3: hasher.finalize().into() };
        let Some(file) = file else { return Ok(self.tree.files.get(&path) == Some(&entry)) };
        file.set_mode(entry.mode())?;
        self.tree.files.insert(path, entry);
        self.syncer.add_file(file, size)?;
        Ok(true)
    }

    pub fn finish(mut self) -> Result<Tree> {
        let folders: Vec<String> = self.tree.folders.iter().cloned().chain([String::new()]).collect();
        for path in folders {
            let folder = self.folder(&path)?.duplicate()?;
            folder.set_mode(FOLDER_MODE)?;
            self.syncer.add_folder(folder)?;
        }
        self.syncer.finish()?;
        Ok(self.tree)
    }
}
