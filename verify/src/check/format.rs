//! The format of a check file.

use indexmap::IndexMap;
use keyless_mock::AllowList;
use schemars::JsonSchema;
use serde::Deserialize;

use super::located::Located;
use super::mutant::Mutant;
use super::step::Step;
use crate::expr::Expression;
use crate::template::Template;

/// Scenarios that run a harness, and the claims that are evaluated against their evidence.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct CheckFile {
    /// `NAME`, `NAME@VERSION`, or the path of a driver file.
    #[serde(default = "get_default_harness")]
    pub harness: String,
    /// The prefix of the claim ids. Defaults to the file stem, or to the directory name for `checks.yaml`.
    pub name: Option<Located<String>>,
    pub title: Option<String>,
    /// The files and directories under test.
    #[serde(default)]
    pub sources: Vec<Located<String>>,
    /// Files and directories that are always copied from the check file's directory, even with `--from`.
    #[serde(default)]
    pub fixtures: Vec<Located<String>>,
    /// What these checks do not cover. The ledger lists it.
    #[serde(default)]
    pub not_verified: Vec<String>,
    pub scenarios: IndexMap<String, Located<Scenario>>,
}

fn get_default_harness() -> String {
    "dsh".to_owned()
}

/// A sequence of steps, with the claims about its evidence and their mutants.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Scenario {
    pub harness: Option<String>,
    /// The timeout of the whole scenario, in seconds.
    #[serde(default = "get_default_timeout")]
    pub timeout: f64,
    /// The initial files of the workspace: a map from path to content.
    #[serde(default)]
    pub files: IndexMap<String, Template>,
    #[serde(default)]
    pub vars: IndexMap<String, Template>,
    /// The kinds of problem that do not fail the scenario, and the refusal rules to disable in every step.
    #[serde(default)]
    pub allow: AllowList,
    /// The ids of plugins, servers, hooks and patches that may fail to load without failing the scenario.
    #[serde(default)]
    pub allow_unloaded: Vec<String>,
    pub steps: Vec<Located<Step>>,
    pub claims: IndexMap<String, Located<Claim>>,
    #[serde(default)]
    pub mutants: IndexMap<String, Located<Mutant>>,
}

fn get_default_timeout() -> f64 {
    60.0
}

/// An assertion about the evidence of a scenario.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Claim {
    /// The claim, as a sentence.
    #[serde(rename = "says")]
    pub description: String,
    /// Names for values that `expect` and `observe` use.
    #[serde(default, rename = "let")]
    pub bindings: IndexMap<String, Located<Expression>>,
    /// Conditions, evaluated in order. The first that is false fails the claim.
    pub expect: Vec<Located<Expression>>,
    /// Values to record, by label.
    #[serde(default)]
    pub observe: IndexMap<String, Located<Expression>>,
    /// Printed if the claim fails.
    pub hint: Option<String>,
}

impl Claim {
    /// Returns the expressions under `let`, `expect` and `observe`.
    pub fn iter_expressions(&self) -> impl Iterator<Item = &Expression> {
        self.bindings.values().chain(&self.expect).chain(self.observe.values()).map(|expression| &expression.value)
    }
}

/// The variables that every scenario defines, in addition to its `vars` and step ids.
pub const SCENARIO_VARIABLES: [&str; 6] = ["nonce", "workspace", "home", "src", "scratch", "harness"];
