//! Writes a read-only tree, hashing each file as it goes. When it finishes, all of it is durable.

use super::{FOLDER_MODE, FileEntry, Tree};
use crate::disk::{self, Dir, File};
use crate::{Result, interrupt, parallel};

/// Writeback starts after this many bytes, so that the disk works while we still inflate.
const WRITEBACK_BYTES: u64 = 8 << 20;
/// Finished files wait, open, to be synced together: concurrent syncs share journal commits.
const SYNC_BATCH: usize = 128;
const SYNC_THREADS: usize = 16;

/// Paths must be relative and free of `.` and `..`.
pub struct TreeWriter<'a> {
    root: &'a Dir,
    /// The open folders that lead to the last path used.
    trail: Vec<(String, Dir)>,
    unsynced: Vec<File>,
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
    pub fn path(&self) -> &str {
        &self.path
    }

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
        Self { root, trail: Vec::new(), unsynced: Vec::new(), tree: Tree::default() }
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
        let FileWriter { path, file, executable, hasher, size, written_back } = writer;
        let entry = FileEntry { size, executable, blake3: hasher.finalize().into() };
        let Some(file) = file else { return Ok(self.tree.files.get(&path) == Some(&entry)) };
        file.set_mode(entry.mode())?;
        file.start_writeback(written_back, 0)?;
        self.tree.files.insert(path, entry);
        self.unsynced.push(file);
        if self.unsynced.len() == SYNC_BATCH {
            sync_all(std::mem::take(&mut self.unsynced), File::sync)?;
        }
        Ok(true)
    }

    pub fn finish(mut self) -> Result<Tree> {
        sync_all(std::mem::take(&mut self.unsynced), File::sync)?;
        let folders: Vec<String> = self.tree.folders.iter().cloned().chain([String::new()]).collect();
        for batch in folders.chunks(SYNC_BATCH) {
            let mut sealed = Vec::new();
            for path in batch {
                let folder = self.folder(path)?.duplicate()?;
                folder.set_mode(FOLDER_MODE)?;
                sealed.push(folder);
            }
            sync_all(sealed, Dir::sync)?;
        }
        Ok(self.tree)
    }
}

fn sync_all<T: Send>(items: Vec<T>, sync: fn(&T) -> disk::Result<()>) -> Result<()> {
    interrupt::check()?;
    let threads = items.len().div_ceil(4).min(SYNC_THREADS);
    Ok(parallel::map(items, threads, |item| sync(&item)).into_iter().collect::<disk::Result<()>>()?)
}
