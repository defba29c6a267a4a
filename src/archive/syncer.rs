//! Syncs finished files and folders in batches, while the next ones are written.

use crate::disk::{self, Dir, File};
use crate::parallel::Background;
use crate::{Result, interrupt, parallel};

/// Concurrent syncs share journal commits and cache flushes. Two batches are open at once.
const BATCH: usize = 64;
const BATCH_BYTES: u64 = 16 << 20;
const THREADS: usize = 16;

enum Unsynced {
    File(File),
    Folder(Dir),
}

#[derive(Default)]
pub struct Syncer {
    waiting: Vec<Unsynced>,
    waiting_bytes: u64,
    running: Background<disk::Result<()>>,
}

impl Syncer {
    pub fn add_file(&mut self, file: File, size: u64) -> Result<()> {
        self.waiting_bytes += size;
        self.add(Unsynced::File(file))
    }

    pub fn add_folder(&mut self, folder: Dir) -> Result<()> {
        self.add(Unsynced::Folder(folder))
    }

    /// When this returns `Ok`, everything that was added is durable.
    pub fn finish(mut self) -> Result<()> {
        sync_batch(std::mem::take(&mut self.waiting))?;
        self.wait()
    }

    fn add(&mut self, item: Unsynced) -> Result<()> {
        self.waiting.push(item);
        if self.waiting.len() == BATCH || (self.running.is_idle() && self.waiting_bytes >= BATCH_BYTES) {
            self.wait()?;
            let batch = std::mem::take(&mut self.waiting);
            self.waiting_bytes = 0;
            self.running = Background::start(|| sync_batch(batch))?;
        }
        Ok(())
    }

    fn wait(&mut self) -> Result<()> {
        self.running.wait().transpose()?;
        Ok(interrupt::check()?)
    }
}

fn sync_batch(batch: Vec<Unsynced>) -> disk::Result<()> {
    for item in &batch {
        if let Unsynced::File(file) = item {
            file.start_writeback(0, 0)?;
        }
    }
    let threads = batch.len().div_ceil(4).min(THREADS);
    let sync = |item| match item {
        Unsynced::File(file) => file.sync(),
        Unsynced::Folder(folder) => folder.sync(),
    };
    parallel::map(batch, threads, sync).into_iter().collect()
}
