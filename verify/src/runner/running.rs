//! Controls a step's process and collects its evidence.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};
use indexmap::IndexMap;
use keyless_mock::Mock;
use serde_json::{Map, Value};

use super::crash::{Termination, detect_crash};
use crate::evidence::{
    DecodedOutput, LogState, MaybeAvailable, ProcessEvidence, collect_tool_calls, parse_events, read_workspace,
    serialize_request,
};
use crate::harness::{HarnessAdapter, LoadFailure, Mode, Pattern, StepOutput};
use crate::process::{Process, StopSignal};
use crate::session::{self, LogBaseline};
use crate::template::Template;
use crate::text::format_output_tail;

/// The key of the fact that contains the exception of a probe.
const PROBE_ERROR_KEY: &str = "probe_error";

/// The process and the mock of a `run`, `start` or `exec` step.
pub struct RunningStep {
    pub process: Process,
    pub mock: Mock,
    pub log_baseline: LogBaseline,
    pub adapter: &'static dyn HarnessAdapter,
    /// The driver's pattern for a load failure in stderr.
    pub load_failure_pattern: Option<Pattern>,
    /// `None` for an `exec` step.
    pub mode: Option<Mode>,
    pub has_prompt: bool,
    /// The signal that a step sent while the process was running.
    pub sent_signal: Option<StopSignal>,
    pub args: Vec<String>,
    /// The step's `env`.
    pub step_env: IndexMap<String, Template>,
    pub facts_file: PathBuf,
    pub cwd: PathBuf,
    pub home: PathBuf,
    pub workspace: PathBuf,
}

impl RunningStep {
    /// Waits until the process exits, and kills it if it exceeds `max_requests`.
    pub async fn wait_for_exit(&mut self) {
        tokio::select! {
            () = self.process.wait_for_exit() => {}
            () = self.mock.wait_for_request_limit() => self.stop(StopSignal::Kill).await,
        }
    }

    /// Waits until the process has started and, if its mode signals readiness, until it is ready.
    pub async fn wait_until_ready(&self) -> Result<()> {
        // A signal that arrives earlier would kill the supervisor rather than the program.
        self.process.poll_until(|| self.process.read_pid().is_some()).await;
        if let Some(pattern) = self.get_ready_pattern() {
            let is_match = |stdout: &[u8]| pattern.0.is_match(&String::from_utf8_lossy(stdout));
            let became_ready = self.process.wait_until(|output| is_match(&output.stdout).then_some(())).await;
            ensure!(
                became_ready.is_some(),
                "the process exited before stdout matched the `ready` pattern `{}`",
                pattern.0
            );
        } else if self.mode.as_ref().is_some_and(|mode| mode.reports_ready) {
            let is_ready = || self.read_diagnostics().is_ok_and(|lines| lines.iter().any(|line| line["ready"] == true));
            self.process.poll_until(is_ready).await;
        }
        Ok(())
    }

    fn get_ready_pattern(&self) -> Option<&Pattern> {
        self.mode.as_ref()?.ready.as_ref()
    }

    fn read_diagnostics(&self) -> Result<Vec<Value>> {
        let path = self.facts_file.with_added_extension("diagnostics");
        Ok(if path.exists() { session::read_json_lines(&path)?.0 } else { Vec::new() })
    }

    /// Sends `signal` and waits until the process exits.
    pub async fn stop(&mut self, signal: StopSignal) {
        self.sent_signal = self.sent_signal.or((!self.has_exited()).then_some(signal));
        self.process.send_signal(signal);
        self.process.wait_for_exit().await;
    }

    /// Returns whether the process tree has exited.
    pub fn has_exited(&self) -> bool {
        self.process.borrow_output().exit.is_some()
    }

    /// Returns a value that changes whenever the evidence, other than workspace files, may have changed.
    pub fn compute_revision(&self) -> [u64; 4] {
        let facts_bytes = self.facts_file.metadata().map_or(0, |metadata| metadata.len());
        let (log_revision, output) = (self.log_baseline.compute_revision(), self.process.borrow_output());
        let output_revision = output.stdout.len() + output.stderr.len() + usize::from(output.exit.is_some());
        [output_revision as u64, facts_bytes, log_revision, self.mock.revision()]
    }

    /// Formats the exit status and the last lines of stderr.
    pub fn format_exit_summary(&self) -> String {
        let output = self.process.borrow_output();
        let state = output.exit.map_or("is still running".to_owned(), |status| format!("exited with status {status}"));
        match format_output_tail(&String::from_utf8_lossy(&output.stderr)) {
            lines if lines.is_empty() => state,
            lines => format!("{state}; its stderr ends:\n{lines}"),
        }
    }

    /// Returns the evidence so far and, once the process has exited, what it failed to load.
    pub fn collect_evidence(&self) -> Result<(ProcessEvidence, Vec<LoadFailure>)> {
        let (stdout, stderr, exit) = {
            let output = self.process.borrow_output();
            let decode_bytes = |bytes| String::from_utf8_lossy(bytes).into_owned();
            (decode_bytes(&output.stdout), decode_bytes(&output.stderr), output.exit)
        };
        let has_stream = self.mode.as_ref().is_some_and(|mode| mode.stream);
        let (events, events_error) = parse_events(&stdout, has_stream, exit.is_none());
        let mut decoded = DecodedOutput::default();
        if has_stream {
            events.iter().for_each(|event| self.adapter.decode_event(event, &mut decoded));
        } else {
            decoded.text = stdout.strip_suffix('\n').unwrap_or(&stdout).to_owned();
        }

        let journal = self.mock.journal();
        ensure!(
            journal.dropped == 0,
            "the mock's journal dropped {} requests, so no claim can be evaluated",
            journal.dropped
        );
        let (requests, side_requests): (Vec<_>, Vec<_>) =
            journal.requests.iter().partition(|entry| entry.side.is_none());
        let (logs, sessions, logs_error) = match self.log_baseline.read_new_sessions() {
            Ok(Some((state, sessions))) => (state, Some(sessions), None),
            Ok(None) => (LogState::Missing, None, None),
            Err(error) => (LogState::Unreadable, None, Some(error.to_string())),
        };
        let new_sessions = sessions.as_deref().unwrap_or_default();

        let mut load_failures = Vec::new();
        if exit.is_some() {
            let (args, cwd, home, diagnostics) = (&self.args, &self.cwd, &self.home, &self.read_diagnostics()?);
            let output =
                StepOutput { args, cwd, home, stderr: &stderr, events: &events, sessions: new_sessions, diagnostics };
            load_failures.extend(self.adapter.find_load_failures(&output));
            load_failures
                .extend(self.load_failure_pattern.iter().flat_map(|pattern| output.match_stderr(&pattern.0, "crash")));
        }
        let evidence = ProcessEvidence {
            exit,
            usage: decoded.get_step_usage(new_sessions),
            tool_calls: collect_tool_calls(&requests, has_stream.then_some(&decoded), new_sessions),
            text: decoded.text,
            outcome: has_stream.then_some(decoded.outcome),
            error: decoded.error,
            session: decoded.session,
            url: self
                .get_ready_pattern()
                .and_then(|pattern| Some(pattern.0.captures(&stdout)?.get(1)?.as_str().to_owned())),
            stdout,
            stderr: self.adapter.filter_stderr(stderr, &self.args),
            events: events_error.map_or(Ok(events), Err).into(),
            requests: requests.into_iter().map(serialize_request).collect(),
            side_requests: side_requests.into_iter().map(serialize_request).collect(),
            logs,
            logs_error,
            sessions,
            facts: read_facts(&self.facts_file, exit.is_none())?,
            files: read_workspace(&self.workspace)?,
            pid: self.process.read_pid(),
        };
        Ok((evidence, load_failures))
    }

    /// Returns an error if the process did not start, exceeded the output limit, or a probe threw.
    pub fn validate_evidence(&self, evidence: &ProcessEvidence) -> Result<()> {
        self.process.check_output_limit()?;
        ensure!(evidence.pid.is_some(), "the process did not start: {}", format_output_tail(&evidence.stderr));
        if let Some(error) = evidence.facts.get(PROBE_ERROR_KEY) {
            bail!("a probe threw: {}", error.as_str().unwrap_or_default());
        }
        let has_no_events = matches!(&evidence.events, MaybeAvailable::Available(events) if events.is_empty());
        let has_no_activity = evidence.requests.is_empty() && has_no_events && evidence.sessions.is_none();
        ensure!(
            !(self.has_prompt && evidence.exit == Some(0) && has_no_activity),
            "the process exited with status 0, but sent no request, printed no event and wrote no session log; \
             check that the executable is the harness"
        );
        Ok(())
    }

    /// Describes how the process crashed, if it did.
    pub fn detect_crash(&self, evidence: &ProcessEvidence) -> Option<String> {
        let fatal_signal = self.process.get_fatal_signal();
        detect_crash(
            evidence,
            &Termination { fatal_signal, sent_signal: self.sent_signal, has_prompt: self.has_prompt },
        )
    }
}

/// Merges the objects that probes appended to `path`. Unless `is_running`, a truncated last line is an error.
fn read_facts(path: &Path, is_running: bool) -> Result<Map<String, Value>> {
    let mut facts = Map::new();
    if path.exists() {
        let (lines, is_truncated) = session::read_json_lines(path)?;
        ensure!(is_running || !is_truncated, "the last line that a probe reported is truncated or is not JSON");
        for line in lines {
            let Value::Object(fields) = line else { bail!("a probe reported {line}, which is not a JSON object") };
            facts.extend(fields);
        }
    }
    Ok(facts)
}
