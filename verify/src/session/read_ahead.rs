//! Reads and decompresses on a second thread, a few chunks ahead of the parser.

use std::io::{self, BufRead, Read};
use std::sync::mpsc::{Receiver, sync_channel};

const CHUNK_BYTES: usize = 512 << 10;
const MAX_QUEUED_CHUNK_COUNT: usize = 4;

/// A buffered reader whose source is read on a background thread.
pub struct ReadAhead {
    receiver: Receiver<io::Result<Vec<u8>>>,
    chunk: Vec<u8>,
    offset: usize,
}

impl ReadAhead {
    /// Spawns the thread, which exits at the end of `source` or when the reader is dropped.
    pub fn new(mut source: impl Read + Send + 'static) -> Self {
        let (sender, receiver) = sync_channel(MAX_QUEUED_CHUNK_COUNT);
        std::thread::spawn(move || {
            loop {
                let mut chunk = Vec::with_capacity(CHUNK_BYTES);
                let result = source.by_ref().take(CHUNK_BYTES as u64).read_to_end(&mut chunk);
                // Bytes that were read before an error are sent first.
                let is_connected = chunk.is_empty() || sender.send(Ok(chunk)).is_ok();
                match result {
                    Ok(length) if length > 0 && is_connected => {}
                    Ok(_) => return,
                    Err(error) => return drop(sender.send(Err(error))),
                }
            }
        });
        Self { receiver, chunk: Vec::new(), offset: 0 }
    }
}

impl BufRead for ReadAhead {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        if self.offset == self.chunk.len() {
            (self.chunk, self.offset) = (self.receiver.recv().unwrap_or(Ok(Vec::new()))?, 0);
        }
        Ok(&self.chunk[self.offset..])
    }

    fn consume(&mut self, amount: usize) {
        self.offset += amount;
    }
}

impl Read for ReadAhead {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.fill_buf()?.read(buffer)?;
        self.consume(length);
        Ok(length)
    }
}
