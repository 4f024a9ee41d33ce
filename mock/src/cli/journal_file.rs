//! `--journal FILE`: writes a JSON line for each request when its response ends.

use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::mpsc::{self, SyncSender};
use std::thread::JoinHandle;

use anyhow::Context;

use crate::journal::Record;

const MAX_QUEUED_RECORD_COUNT: usize = 64;

/// The file and the thread that writes it.
pub(super) struct JournalFile {
    path: PathBuf,
    file: Arc<File>,
    writer: JournalWriter,
    writer_thread: JoinHandle<io::Result<()>>,
}

/// A handle that queues records. `None` stops the thread.
#[derive(Clone)]
pub(super) struct JournalWriter(SyncSender<Option<Arc<Record>>>);

impl JournalFile {
    /// Opens `path` without truncating it, so that its contents remain if the server fails to start.
    pub fn open(path: &Path) -> anyhow::Result<Self> {
        let file =
            Arc::new(File::options().create(true).append(true).open(path).with_context(|| format_write_error(path))?);
        let (sender, receiver) = mpsc::sync_channel::<Option<Arc<Record>>>(MAX_QUEUED_RECORD_COUNT);
        let mut output = file.clone();
        let writer_thread = std::thread::spawn(move || {
            receiver.iter().map_while(|record| record).try_for_each(|record| {
                let mut line = serde_json::to_vec(&record.to_entry())?;
                line.push(b'\n');
                output.write_all(&line)
            })
        });
        Ok(Self { path: path.to_owned(), file, writer: JournalWriter(sender), writer_thread })
    }

    /// Empties the file if it is a regular file.
    pub fn truncate(&self) -> anyhow::Result<()> {
        if self.file.metadata()?.is_file() {
            self.file.set_len(0).with_context(|| format_write_error(&self.path))?;
        }
        Ok(())
    }

    /// Returns a new handle to the queue.
    pub fn create_writer(&self) -> JournalWriter {
        self.writer.clone()
    }

    /// Writes the queued records. Returns the first write error.
    pub fn close(self) -> anyhow::Result<()> {
        let _ = self.writer.0.send(None);
        self.writer_thread.join().expect("the writer does not panic").with_context(|| format_write_error(&self.path))
    }
}

impl JournalWriter {
    /// Queues `record`. Blocks if the queue is full, so that the file is complete.
    pub fn write_record(&self, record: &Arc<Record>) {
        // Sending fails only after a write error, which `close` reports.
        let _ = self.0.send(Some(record.clone()));
    }
}

fn format_write_error(path: &Path) -> String {
    format!("cannot write the journal to {}", path.display())
}
