//! The server's event log. Lines are queued and dropped on overflow, so that a blocked reader never delays a request.

use std::fmt;
use std::io::{self, IsTerminal, Write};
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver};
use std::time::Duration;

use keyless_config::diagnostic::escape_message;
use parking_lot::{Condvar, Mutex};
use serde::Serialize;

use crate::journal::{Outcome, Summary};

const MAX_QUEUED_LINE_COUNT: usize = 4096;
/// The minimum time between writes, so that a busy server does not wake the writer thread for each line.
const BATCH_INTERVAL: Duration = Duration::from_millis(5);
/// The maximum time to wait for queued lines on exit.
const FLUSH_TIMEOUT: Duration = Duration::from_millis(500);

/// One line of the log.
#[derive(Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub(super) enum Event<'a> {
    Ready {
        url: &'a str,
        #[serde(skip_serializing_if = "Option::is_none")]
        control_token: Option<&'a str>,
    },
    Request(&'a Summary),
    Reloaded {
        file: &'a str,
    },
    /// The number of lines that were dropped because the queue was full.
    Skipped {
        lines: u64,
    },
}

/// Owns the writer thread.
pub(super) struct Console {
    printer: Printer,
    exit_receiver: Receiver<()>,
}

/// A handle that adds events to the queue.
#[derive(Clone)]
pub(super) struct Printer(Arc<Queue>);

struct Queue {
    batch: Mutex<Batch>,
    condvar: Condvar,
    is_human_readable: bool,
}

/// The queued lines. They share one buffer, so that a request causes no allocation.
#[derive(Default)]
struct Batch {
    text: Vec<u8>,
    line_count: usize,
    skipped_count: u64,
    is_last: bool,
}

impl Console {
    /// Starts the writer thread. It writes to stdout, or to stderr if `has_command`.
    pub fn new(has_command: bool) -> Self {
        let is_human_readable = has_command || io::stdout().is_terminal();
        let queue = Arc::new(Queue { batch: Mutex::default(), condvar: Condvar::new(), is_human_readable });
        let (exit_sender, exit_receiver) = mpsc::channel();
        let printer = Printer(queue.clone());
        std::thread::spawn(move || {
            // A write error ends the log but not the server.
            let _ = if has_command { queue.write_batches(io::stderr()) } else { queue.write_batches(io::stdout()) };
            drop(exit_sender);
        });
        Self { printer, exit_receiver }
    }

    /// Returns a new handle to the queue.
    pub fn create_printer(&self) -> Printer {
        self.printer.clone()
    }

    /// Waits up to [`FLUSH_TIMEOUT`] for the queued lines to be written.
    pub fn close(self) {
        self.printer.0.batch.lock().is_last = true;
        self.printer.0.condvar.notify_one();
        let _ = self.exit_receiver.recv_timeout(FLUSH_TIMEOUT);
    }
}

impl Printer {
    /// Queues `event`, or drops it if the queue is full.
    pub fn print_event(&self, event: &Event) {
        let mut batch = self.0.batch.lock();
        if batch.line_count == MAX_QUEUED_LINE_COUNT {
            batch.skipped_count += 1;
            return;
        }
        event.write_line(&mut batch.text, self.0.is_human_readable);
        batch.line_count += 1;
        drop(batch);
        self.0.condvar.notify_one();
    }
}

impl Queue {
    fn write_batches(&self, mut output: impl Write) -> io::Result<()> {
        let mut current_batch = Batch::default();
        loop {
            {
                let mut batch = self.batch.lock();
                self.condvar.wait_while(&mut batch, |batch| batch.line_count == 0 && !batch.is_last);
                current_batch.text.clear();
                current_batch = std::mem::replace(&mut batch, Batch { text: current_batch.text, ..Batch::default() });
            }
            if let lines @ 1.. = current_batch.skipped_count {
                Event::Skipped { lines }.write_line(&mut current_batch.text, self.is_human_readable);
            }
            output.write_all(&current_batch.text)?;
            output.flush()?;
            if current_batch.is_last {
                return Ok(());
            }
            std::thread::sleep(BATCH_INTERVAL);
        }
    }
}

impl Event<'_> {
    fn write_line(&self, output: &mut Vec<u8>, is_human_readable: bool) {
        match is_human_readable {
            true => output.extend(escape_message(&self.to_string().replace('\n', " ")).as_bytes()),
            false => sonic_rs::to_writer(&mut *output, self).expect("an event has string keys"),
        }
        output.push(b'\n');
    }
}

impl fmt::Display for Event<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Ready { url, control_token: None } => {
                write!(formatter, "mock is listening on {url}; watch it at {url}/_mock/")
            }
            Self::Ready { url, control_token: Some(token) } => {
                write!(
                    formatter,
                    "mock is listening on {url}; the control token is {token}; watch it at {url}/_mock/?token={token}"
                )
            }
            Self::Request(request) => format_request(request, formatter),
            Self::Reloaded { file } => write!(formatter, "reloaded {file}"),
            Self::Skipped { lines } => write!(formatter, "({lines} lines skipped)"),
        }
    }
}

fn format_request(request: &Summary, formatter: &mut fmt::Formatter) -> fmt::Result {
    let status = request.status.map_or("---".to_owned(), |status| status.to_string());
    write!(formatter, "{:>4} {status} {} {}", request.id, request.method, request.path)?;
    if let (Some(rule), Some(turn)) = (&request.rule, request.turn) {
        write!(formatter, "  {rule}, turn {turn}")?;
    }
    if let Some(attempt @ 2..) = request.attempt {
        write!(formatter, ", attempt {attempt}")?;
    }
    let disconnect = (request.outcome == Outcome::HungUp).then_some("the client disconnected");
    for detail in [request.side, request.fault, disconnect, request.error.as_deref()].into_iter().flatten() {
        formatter.write_str("  ")?;
        formatter.write_str(detail)?;
    }
    Ok(())
}
