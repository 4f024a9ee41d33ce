//! The `mock` binary as a server process.

use std::io::{BufRead, BufReader};
use std::process::{Child, ChildStdout, Command, Stdio};

use serde_json::Value;

/// The path of the `mock` binary.
pub const MOCK_BINARY: &str = env!("CARGO_BIN_EXE_mock");

/// A running server, which is killed on drop.
pub struct ServerProcess {
    pub child: Child,
    pub url: String,
    stdout: BufReader<ChildStdout>,
}

impl ServerProcess {
    /// Spawns `command` and waits for its `ready` event. Returns the process and that event.
    pub fn start(command: &mut Command) -> (Self, Value) {
        let mut child = command.stdin(Stdio::null()).stdout(Stdio::piped()).spawn().unwrap();
        let stdout = BufReader::new(child.stdout.take().unwrap());
        let mut server = Self { child, url: String::new(), stdout };
        let ready_event = server.read_event().expect("the server exited without printing a `ready` event");
        server.url = ready_event["url"].as_str().unwrap().to_owned();
        (server, ready_event)
    }

    /// Parses the next line of stdout as JSON. Returns `None` at end of file.
    pub fn read_event(&mut self) -> Option<Value> {
        let line = (&mut self.stdout).lines().next()?.unwrap();
        Some(serde_json::from_str(&line).unwrap())
    }
}

impl Drop for ServerProcess {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
