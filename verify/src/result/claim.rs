//! The result of one claim.

use std::fmt;
use std::path::PathBuf;

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

/// Whether a claim passed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ClaimOutcome {
    Pass,
    Fail,
    Skip,
    Error,
}

impl ClaimOutcome {
    /// Returns the serialized name.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Pass => "pass",
            Self::Fail => "fail",
            Self::Skip => "skip",
            Self::Error => "error",
        }
    }
}

/// The result of one claim, as one line of `--json`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ClaimResult {
    /// `SUITE/CLAIM`.
    pub id: String,
    pub outcome: ClaimOutcome,
    #[serde(rename = "says")]
    pub description: String,
    pub scenario: String,
    pub harness: String,
    /// Whether the run had a network namespace with only loopback.
    pub offline: bool,
    /// A digest of the definitions of the claim and its scenario. Two results are comparable only if it is equal.
    pub definition: String,
    /// The source location of the failed expression, or else of the claim: `FILE:LINE:COLUMN`.
    #[serde(rename = "place")]
    pub location: String,
    /// The paths of the files under test.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub sources: Vec<String>,
    /// Whether `sources` are a lesson's solutions rather than a learner's files.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub solutions: bool,
    /// The expression that was false or could not be evaluated.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub expression: Option<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub values: Vec<Operand>,
    /// The cause of a skip, of an error, or of the failure of the whole scenario.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub hint: Option<String>,
    /// The last lines of each step that the failed expression reads, by the step's id.
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    pub stderr: IndexMap<String, String>,
    #[serde(default, skip_serializing_if = "Map::is_empty")]
    pub observed: Map<String, Value>,
    /// The path of the saved evidence file.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub evidence: Option<PathBuf>,
    /// The duration of the whole scenario.
    pub duration_ms: u64,
}

impl ClaimResult {
    /// Whether one of its `expect` expressions evaluated to false.
    pub fn is_false(&self) -> bool {
        self.outcome == ClaimOutcome::Fail && self.expression.is_some()
    }

    /// Returns the suite name and the claim name.
    pub fn split_id(&self) -> (&str, &str) {
        self.id.split_once('/').unwrap_or(("", &self.id))
    }
}

/// A subexpression of a failed expression, and its formatted value.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Operand {
    pub expression: String,
    pub value: String,
}

impl fmt::Display for Operand {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{} = {}", self.expression, self.value)
    }
}

/// Splits `claims` into runs of consecutive claims of the same scenario.
pub fn group_by_scenario(claims: &[ClaimResult]) -> impl Iterator<Item = &[ClaimResult]> {
    claims.chunk_by(|left, right| left.scenario == right.scenario)
}
