//! The `mock run` command, readers for its output, and an origin or proxy server.

use std::collections::HashMap;
use std::io::{BufRead, BufReader, Write};
use std::net::{SocketAddr, TcpListener};
use std::process::{Command, Stdio};
use std::sync::mpsc;
use std::{fs, thread};

pub use keyless_test_support::run_isolated;
use serde_json::Value;

/// The path of the `mock` binary.
pub const MOCK_BINARY: &str = env!("CARGO_BIN_EXE_mock");
/// Defines `post URL [OPTION]...`, which sends a Chat request and prints the status.
const SHELL_PRELUDE: &str = r#"
BODY='{"model":"m","messages":[{"role":"user","content":"hi"}]}'
post() { curl -s -o response.json -w '%{http_code} ' -d "$BODY" "$@"; }
"#;

/// Returns `mock run` with `options`, for a shell `script`.
pub fn build_run_command(options: &[&str], script: &str) -> Command {
    let mut command = Command::new(MOCK_BINARY);
    command.args(["run", "--journal", "journal.jsonl"]).args(options);
    command.args(["--", "sh", "-c", &format!("{SHELL_PRELUDE}{script}")]).stdin(Stdio::null());
    command
}

/// Runs `command` and returns its trimmed stdout.
pub fn read_stdout(command: &mut Command) -> String {
    String::from_utf8(command.stderr(Stdio::inherit()).output().unwrap().stdout).unwrap().trim().to_owned()
}

/// Runs `command`, which prints its environment, and returns the variables.
pub fn read_variables(command: &mut Command) -> HashMap<String, String> {
    let stdout = read_stdout(command);
    stdout.lines().filter_map(|line| line.split_once('=')).map(|(name, value)| (name.into(), value.into())).collect()
}

/// Returns the value at the JSON `pointer` of each journal entry of the last run.
pub fn read_journal(pointer: &str) -> Vec<Value> {
    let journal = fs::read_to_string("journal.jsonl").unwrap();
    let entries = journal.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
    entries.map(|entry| entry.pointer(pointer).unwrap().clone()).collect()
}

/// An HTTP server that responds with its name. It accepts `CONNECT` and serves the tunnelled request itself.
pub struct NamedServer {
    pub address: SocketAddr,
    request_heads: mpsc::Receiver<String>,
}

impl NamedServer {
    /// Listens on a free port of `ip`.
    pub fn start(name: &'static str, ip: &str) -> Self {
        let listener = TcpListener::bind((ip, 0)).unwrap();
        let address = listener.local_addr().unwrap();
        let (sender, request_heads) = mpsc::channel();
        thread::spawn(move || {
            for stream in listener.incoming().map(Result::unwrap) {
                let mut lines = BufReader::new(&stream).lines().map_while(Result::ok);
                loop {
                    let head = lines.by_ref().take_while(|line| !line.is_empty()).collect::<Vec<_>>().join("\n");
                    let is_connect = head.starts_with("CONNECT ");
                    sender.send(head).unwrap();
                    if !is_connect {
                        break;
                    }
                    (&stream).write_all(b"HTTP/1.1 200 OK\r\n\r\n").unwrap();
                }
                write!(&stream, "HTTP/1.1 200 OK\r\nconnection: close\r\n\r\n{name} ").unwrap();
            }
        });
        Self { address, request_heads }
    }

    /// Returns the request line and headers of each request since the last call.
    pub fn take_request_heads(&self) -> Vec<String> {
        self.request_heads.try_iter().collect()
    }
}
