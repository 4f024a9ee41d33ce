//! Replays a scenario's tapes or, with `--record`, records them.

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use anyhow::{Result, anyhow, ensure};
use keyless_config::print_diagnostic;
use keyless_mock::tape::{
    self, Matching, Player, RecordOptions, Recorder, ReplayOptions, SaveMode, Tape, Upstream, Values,
};
use keyless_mock::{Builder, Mock};

use super::directories::ScenarioDirectories;
use crate::check::{SelectedScenario, Selection};
use crate::error::usage_error;
use crate::files;
use crate::harness::Unavailable;
use crate::template::Scope;

const KEY_VARIABLE: &str = "KEYLESS_RECORD_KEY";

/// The provider to record from, and the user's API key, which is never passed to the harness.
#[derive(Clone)]
pub struct RecordUpstream {
    upstream: Upstream,
    key: String,
}

impl RecordUpstream {
    /// Reads the API key, and restricts `selection` to the scenarios that have a tape, each with all its claims.
    pub fn prepare_recording(upstream: Upstream, selection: &mut Selection) -> Result<Self> {
        let has_tape = |selected: &&SelectedScenario| {
            selected
                .get_scenario()
                .steps
                .iter()
                .filter_map(|step| step.get_mock_config())
                .any(|config| config.tape.is_some())
        };
        selection.scenarios =
            selection.scenarios.iter().filter(has_tape).map(SelectedScenario::with_all_claims).collect();
        if selection.scenarios.is_empty() {
            return Err(usage_error!("there is nothing to record: no step of the targets has a `tape`"));
        }
        match std::env::var(KEY_VARIABLE).unwrap_or_default().trim() {
            "" => Err(usage_error!(
                "--record requires the provider's API key in {KEY_VARIABLE}; use any value if it needs none"
            )),
            key => Ok(Self { upstream, key: key.to_owned() }),
        }
    }
}

impl fmt::Debug for RecordUpstream {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.debug_struct("RecordUpstream").field("upstream", &self.upstream).finish_non_exhaustive()
    }
}

/// Creates the tape-backed mocks of one scenario, and owns their recorders.
pub struct Tapes {
    record_upstream: Option<RecordUpstream>,
    /// `NAME@VERSION`.
    harness_label: String,
    recorders: Mutex<Vec<(PathBuf, Arc<Recorder>)>>,
}

impl Tapes {
    pub fn new(record_upstream: Option<RecordUpstream>, harness_label: &str) -> Self {
        Self { record_upstream, harness_label: harness_label.to_owned(), recorders: Mutex::default() }
    }

    /// Returns a mock builder that replays or records the tape `name`, a path under `suite_directory`.
    pub fn create_mock_builder(
        &self,
        suite_directory: &Path,
        name: &str,
        matching: &Matching,
        values: Values,
    ) -> Result<Builder> {
        let root = suite_directory.canonicalize()?;
        let directory = files::resolve_within_root(&root, &root.join(name))?;
        let (display_path, matching, client) =
            (files::format_relative_path(&directory), matching.clone(), Some(self.harness_label.replacen('@', " ", 1)));
        let Some(RecordUpstream { upstream, key }) = self.record_upstream.clone() else {
            if !tape::contains_tape(&directory) {
                return Err(anyhow!(Unavailable(format!(
                    "there is no tape in {display_path}; record it with `verify --record URL`"
                ))));
            }
            let player = Player::new(
                Tape::load(&directory)?,
                ReplayOptions { values, matching, client, ..ReplayOptions::default() },
            );
            print_warnings(&directory, &player.list_warnings());
            return Ok(Mock::builder().replay(player));
        };
        let mut recorders = self.recorders.lock().expect("the lock is not poisoned");
        ensure!(recorders.iter().all(|(other, _)| *other != directory), "two steps would record to {display_path}");
        let options = RecordOptions {
            upstreams: vec![upstream],
            directory: directory.clone(),
            values,
            matching,
            client,
            key: Some(key),
            pace: false,
            save_mode: SaveMode::Replace,
        };
        let recorder = Recorder::new(options)?;
        recorders.push((directory, recorder.clone()));
        Ok(Mock::builder().record(recorder))
    }

    /// Saves the recordings if `has_passed`, and otherwise prints why they are discarded.
    pub async fn save_recordings(self, has_passed: bool) -> Result<()> {
        for (directory, recorder) in self.recorders.into_inner().expect("the lock is not poisoned") {
            if !has_passed {
                let failure = recorder.find_failure().map_or(String::new(), |reason| format!(" ({reason})"));
                print_diagnostic!(
                    "{}: not saved, because the scenario did not pass{failure}",
                    files::format_relative_path(&directory)
                );
                continue;
            }
            recorder.wait_for_pending_responses().await;
            let summary = recorder.save()?;
            print_warnings(&directory, &summary.warnings);
            print_diagnostic!("{}: {summary}", files::format_relative_path(&directory));
        }
        Ok(())
    }
}

/// Returns the paths and the nonce that differ between runs, by placeholder name.
pub fn collect_placeholder_values(directories: &ScenarioDirectories, scope: &Scope) -> Values {
    let ScenarioDirectories { workspace, home, temporary, root, .. } = directories;
    let paths = [("cwd", workspace), ("home", home), ("tmp", temporary), ("scratch", root)];
    let paths = paths.map(|(name, path)| (name, path.display().to_string()));
    let nonce = scope["nonce"].as_str().map(|nonce| ("nonce", nonce.to_owned()));
    paths.into_iter().chain(nonce).map(|(name, value)| (name.to_owned(), value)).collect()
}

fn print_warnings(directory: &Path, warnings: &[String]) {
    warnings
        .iter()
        .for_each(|warning| print_diagnostic!("warning: {}: {warning}", files::format_relative_path(directory)));
}
