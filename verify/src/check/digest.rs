//! Digests that change when a claim, or a file that it depends on, is edited.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use keyless_config::yaml::Node;
use serde_json::Value;
use walkdir::WalkDir;

use super::selection::SelectedScenario;
use super::step::ScriptSource;
use super::suite::Suite;
use crate::cache;
use crate::output::OutputKind;

/// Names of files and directories that tools generate, and that differ between machines.
const GENERATED_NAMES: [&str; 6] = [".git", "node_modules", "__pycache__", ".venv", "target", ".DS_Store"];

impl SelectedScenario {
    /// Returns a digest of `claim` and its scenario, with their script files and without their descriptions.
    pub fn hash_definition(&self, claim: &str) -> String {
        let get_node = |keys: &[&str]| self.suite.get_scenario_node(&[&[self.name.as_str()], keys].concat());
        let keys: [&[&str]; 6] =
            [&["steps"], &["files"], &["vars"], &["allow"], &["claims", claim, "let"], &["claims", claim, "expect"]];
        let mut parts = Vec::from(keys.map(|keys| get_node(keys).map_or(Value::Null, Node::to_json).to_string()));
        // These add a part only if present, so that other digests equal those in existing results files.
        parts.extend(get_node(&["allow_unloaded"]).map(|ids| ids.to_json().to_string()));
        let scripts = self.get_scenario().steps.iter().filter_map(|step| match step.get_mock_config()?.script? {
            // A script among the sources is code under test.
            ScriptSource::Named(name) if !self.suite.is_source(name) => {
                std::fs::read(self.suite.get_directory().join(name)).ok()
            }
            _ => None,
        });
        cache::compute_digest(
            parts.into_iter().map(String::into_bytes).chain(scripts.map(|bytes| normalize_newlines(&bytes))),
        )
    }
}

impl Suite {
    /// Returns a digest of the files under test.
    pub fn hash_sources(&self) -> Result<String> {
        hash_files(self.file.sources.iter().map(|source| self.source_directory.join(&source.value)))
    }

    /// Returns a digest of everything else that determines the results: scenarios, fixtures, scripts and tapes.
    pub fn hash_checks(&self) -> Result<String> {
        let mock_configs =
            self.file.scenarios.values().flat_map(|scenario| &scenario.steps).filter_map(|step| step.get_mock_config());
        let inputs = mock_configs.filter_map(|config| match config.script {
            Some(ScriptSource::Named(name)) => Some(name.as_str()).filter(|name| !self.is_source(name)),
            _ => config.tape.map(|tape| tape.get_source()),
        });
        let names = self.file.fixtures.iter().map(|fixture| fixture.as_str()).chain(inputs);
        let files_digest = hash_files(names.map(|name| self.get_directory().join(name)).filter(|path| path.exists()))?;
        let scenarios = self.get_scenario_node(&[]).map_or(Value::Null, Node::to_json);
        Ok(cache::compute_digest([scenarios.to_string(), files_digest]))
    }
}

/// Hashes the names and contents of the files under `roots`, except generated files and the reports of `verify`.
fn hash_files(roots: impl Iterator<Item = PathBuf>) -> Result<String> {
    let mut digests = Vec::new();
    for root in roots {
        let entries = WalkDir::new(&root).follow_links(true).sort_by_file_name().into_iter();
        for entry in entries
            .filter_entry(|entry| entry.depth() == 0 || !GENERATED_NAMES.iter().any(|name| entry.file_name() == *name))
        {
            let entry = entry?;
            if !entry.file_type().is_file() {
                continue;
            }
            let bytes =
                std::fs::read(entry.path()).with_context(|| format!("cannot read {}", entry.path().display()))?;
            if entry.depth() == 0 || !OutputKind::ALL.iter().any(|kind| kind.has_signature(&bytes)) {
                let name = entry.path().strip_prefix(&root).unwrap_or(Path::new(""));
                digests.push(cache::compute_digest([name.as_os_str().as_encoded_bytes(), &normalize_newlines(&bytes)]));
            }
        }
    }
    Ok(cache::compute_digest(digests))
}

/// Replaces CRLF with LF, so that a digest does not depend on how Git checked the file out.
fn normalize_newlines(bytes: &[u8]) -> Vec<u8> {
    let is_retained = |&(index, &byte): &(usize, &u8)| byte != b'\r' || bytes.get(index + 1) != Some(&b'\n');
    bytes.iter().enumerate().filter(is_retained).map(|(_, &byte)| byte).collect()
}
