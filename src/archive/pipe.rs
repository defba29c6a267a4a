//! Carries a stream from one thread to another in buffers that go back to be filled again.

use std::io::{self, BufRead, Cursor, Read};
use std::sync::mpsc::{Receiver, Sender, SyncSender, channel, sync_channel};

/// Waking the other thread costs as much as inflating ten kilobytes, so buffers are large.
const BUFFER_BYTES: usize = 1 << 20;
/// Buffers in flight. This, not the archive, sets the memory in use.
const QUEUE: usize = 4;

pub struct PipeWriter {
    filled: SyncSender<io::Result<Vec<u8>>>,
    spare: Receiver<Vec<u8>>,
}

pub struct PipeReader {
    filled: Receiver<io::Result<Vec<u8>>>,
    spare: Sender<Vec<u8>>,
    current: Cursor<Vec<u8>>,
}

pub fn pipe() -> (PipeWriter, PipeReader) {
    let ((send_filled, filled), (send_spare, spare)) = (sync_channel(QUEUE), channel());
    (
        PipeWriter { filled: send_filled, spare },
        PipeReader { filled, spare: send_spare, current: Cursor::default() },
    )
}

impl PipeWriter {
    /// Nothing happens if the reader has gone.
    pub fn send(&self, bytes: &[u8]) {
        let mut buffer = self.spare.try_recv().unwrap_or_default();
        bytes.clone_into(&mut buffer);
        let _ = self.filled.send(Ok(buffer));
    }

    /// Sends all of `source`. `false` if the reader has gone, or if `source` failed: the reader then
    /// meets that error after the bytes that came before it.
    pub fn pour(self, source: &mut impl Read) -> bool {
        loop {
            let mut buffer = self.spare.try_recv().unwrap_or_default();
            buffer.resize(BUFFER_BYTES, 0);
            let (mut filled, mut outcome) = (0, Ok(1));
            while filled < BUFFER_BYTES && matches!(outcome, Ok(1..)) {
                outcome = source.read(&mut buffer[filled..]).inspect(|count| filled += count);
            }
            buffer.truncate(filled);
            let is_heard = self.filled.send(Ok(buffer)).is_ok();
            match outcome {
                Ok(1..) if is_heard => {}
                Ok(_) => return is_heard,
                Err(error) => {
                    let _ = self.filled.send(Err(error));
                    return false;
                }
            }
        }
    }
}

impl BufRead for PipeReader {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        while self.current.fill_buf()?.is_empty()
            && let Ok(next) = self.filled.recv()
        {
            let _ = self.spare.send(std::mem::replace(&mut self.current, Cursor::new(next?)).into_inner());
        }
        self.current.fill_buf()
    }

    fn consume(&mut self, amount: usize) {
        self.current.consume(amount);
    }
}

impl Read for PipeReader {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.fill_buf()?.read(buffer)?;
        self.consume(count);
        Ok(count)
    }
}
