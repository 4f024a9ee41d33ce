//! Load generation with `wrk`.

use std::io::Write;
use std::path::PathBuf;
use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use serde::Deserialize;

use crate::client::{Connection, HEADERS};
use crate::context::BenchContext;
use crate::dialect::Dialect;
use crate::process;
use crate::server::Server;
use crate::workload::{REPLY, Request, Workload};

/// The number of responses that are validated before each load test, and again after it.
const SAMPLE_SIZE: usize = 4;

/// The requests of a workload in one dialect, and the input files for `wrk`.
pub struct Load {
    pub workload: Workload,
    pub requests: Vec<Request>,
    script_file: PathBuf,
    requests_file: PathBuf,
}

/// The counters of one `wrk` run.
#[derive(Deserialize)]
pub struct LoadResult {
    pub request_count: u64,
    duration_micros: u64,
    status_error_count: u64,
    socket_error_count: u64,
    /// The server's user and system CPU time.
    #[serde(skip)]
    cpu_time: Duration,
}

/// Returns the expected reply text for a request.
pub type ExpectedText = fn(&Request) -> String;
/// Expects `REPLY` for every request.
pub const EXPECT_DEFAULT_REPLY: ExpectedText = |_| REPLY.to_owned();

impl Load {
    /// Generates the requests and writes the input files.
    pub fn new(context: &BenchContext, workload: Workload, dialect: Dialect) -> Result<Self> {
        let requests = workload.generate_requests(&context.corpus, dialect);
        let headers = HEADERS.map(|(name, value)| format!("{name}: {value}\r\n")).concat();
        let mut contents = Vec::new();
        for Request { body, stream, .. } in &requests {
            let (path, length) = (dialect.get_path(*stream), body.len());
            let head = format!("POST {path} HTTP/1.1\r\nhost: 127.0.0.1\r\n{headers}content-length: {length}\r\n\r\n");
            write!(contents, "{}\n{head}", head.len() + length)?;
            contents.extend_from_slice(body);
        }
        let requests_file = context.write_file(&format!("{dialect:?} {}", workload.name), contents)?;
        Ok(Self {
            workload,
            requests,
            script_file: context.write_file("load.lua", include_str!("load.lua"))?,
            requests_file,
        })
    }

    /// Sends the requests round-robin for `seconds`. Returns an error on an unexpected response or a socket error.
    pub async fn run_load(&self, server: &Server, seconds: u32, expected: ExpectedText) -> Result<LoadResult> {
        self.run_and_validate(server, seconds, expected, None).await
    }

    /// Like [`Self::run_load`], but makes each request a new conversation by inserting a counter that starts after
    /// `first_number`.
    pub async fn run_numbered_load(&self, server: &Server, seconds: u32, first_number: u64) -> Result<LoadResult> {
        self.run_and_validate(server, seconds, EXPECT_DEFAULT_REPLY, Some(first_number)).await
    }

    async fn run_and_validate(
        &self,
        server: &Server,
        seconds: u32,
        expected: ExpectedText,
        first_number: Option<u64>,
    ) -> Result<LoadResult> {
        let load_test = async {
            self.validate_sample(server, expected).await?;
            let load_result = self.run_wrk(server, seconds, first_number)?;
            self.validate_sample(server, expected).await.map(|()| load_result)
        };
        load_test.await.with_context(|| format!("{}, {}", server.name, self.workload.name))
    }

    async fn validate_sample(&self, server: &Server, expected: ExpectedText) -> Result<()> {
        let validation = async {
            let mut connection = Connection::connect(server.port).await?;
            for request in self.requests.iter().take(SAMPLE_SIZE) {
                connection.send_and_validate(request, &expected(request)).await?;
            }
            Ok(())
        };
        tokio::time::timeout(process::TIMEOUT, validation).await?
    }

    fn run_wrk(&self, server: &Server, seconds: u32, first_number: Option<u64>) -> Result<LoadResult> {
        let mut wrk = Command::new("wrk");
        wrk.args(["-t1", "--timeout=10s", &format!("-c{}", self.workload.connection_count), &format!("-d{seconds}s")]);
        wrk.arg("-s").arg(&self.script_file).arg(server.format_url()).arg("--").arg(&self.requests_file);
        let cpu_before = server.read_cpu_time()?;
        let output = process::capture_stdout(wrk.args(first_number.map(|first_number| first_number.to_string())))?;
        let load_result: LoadResult = serde_json::from_str(output.lines().last().unwrap_or_default())?;
        let LoadResult { request_count, status_error_count, socket_error_count, .. } = load_result;
        ensure!(
            request_count > 0 && status_error_count + socket_error_count == 0,
            "{request_count} responses, {status_error_count} error statuses and {socket_error_count} socket errors"
        );
        Ok(LoadResult { cpu_time: server.read_cpu_time()? - cpu_before, ..load_result })
    }
}

impl LoadResult {
    /// Returns the throughput in requests per second.
    pub fn compute_request_rate(&self) -> f64 {
        self.request_count as f64 * 1e6 / self.duration_micros as f64
    }

    /// Returns the server's CPU time per request, in microseconds.
    pub fn compute_cpu_micros_per_request(&self) -> f64 {
        self.cpu_time.as_micros() as f64 / self.request_count as f64
    }
}
