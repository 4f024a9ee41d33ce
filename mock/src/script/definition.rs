//! The `Script` type and its errors.

use std::path::Path;

use keyless_config::yaml::{self, FileError};
use schemars::JsonSchema;
use serde::Deserialize;

use super::behaviour::Behaviour;
use super::rule::{Rule, deserialize_unique_rules};

/// The rules that select the mock's replies. The default is `success`.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Script {
    /// A request is served by the first rule that matches it and has a turn for it.
    #[serde(deserialize_with = "deserialize_unique_rules")]
    pub(crate) rules: Vec<Rule>,
    /// Whether turns are assigned in order of arrival instead of by history.
    #[serde(skip)]
    pub(crate) is_sequence: bool,
    /// Whether connections are refused until the listen delay ends.
    #[serde(skip)]
    pub(crate) delays_listening: bool,
    /// Whether the user specified no script.
    #[serde(skip)]
    pub(super) is_default: bool,
}

/// A script is invalid.
#[derive(Debug, thiserror::Error)]
pub enum ScriptError {
    /// The file cannot be read or parsed.
    #[error(transparent)]
    File(#[from] FileError),
    /// A list of behaviour names is invalid.
    #[error("{0}")]
    Names(String),
    /// A condition or a capture cannot be rendered with the variables given.
    #[error("rule `{rule}`: {cause}")]
    Variables { rule: String, cause: String },
}

impl Script {
    /// Creates a script with no rules, so that every request except side requests is unscripted.
    pub fn empty() -> Self {
        Self { rules: Vec::new(), is_sequence: false, delays_listening: false, is_default: false }
    }

    /// Whether a run with this script must receive a model request.
    pub(crate) fn expects_request(&self) -> bool {
        !self.is_default && self.rules.iter().flat_map(|rule| &rule.turns).any(|turn| !turn.optional)
    }

    /// Whether any turn has the behaviour `random`.
    pub(crate) fn uses_random(&self) -> bool {
        let turns = self.rules.iter().flat_map(|rule| &rule.turns);
        let mut faults = turns.flat_map(|turn| turn.attempts.iter().chain(&turn.fault));
        faults.any(|fault| fault.behaviour == Behaviour::Random)
    }

    /// Loads the YAML or JSON script at `path`.
    pub fn from_file(path: &Path) -> Result<Self, FileError> {
        yaml::parse(&path.display().to_string(), &yaml::read_text(path)?)
    }
}
