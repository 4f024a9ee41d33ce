//! The format of a mutant: one deliberate change that the claims in its `breaks` must detect.

use keyless_config::yaml::serde_helpers::deserialize_present;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

/// Changes a file (`file`, `find`, `replace`) or one value of a step (`step`, `set`, `to`).
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Mutant {
    pub(super) file: Option<String>,
    pub(super) find: Option<String>,
    pub(super) replace: Option<String>,
    /// A step's id, or its 0-based index.
    #[schemars(extend("type" = ["string", "integer"]))]
    pub(super) step: Option<String>,
    /// A dotted path inside the step.
    pub(super) set: Option<String>,
    #[serde(default, deserialize_with = "deserialize_present")]
    pub(super) to: Option<Value>,
    /// The claims that must evaluate to false with this mutant.
    pub breaks: Vec<String>,
}

impl Mutant {
    /// Whether exactly one of the two groups of keys is present, and is complete.
    pub(super) fn has_single_change(&self) -> bool {
        let file_keys = [self.file.is_some(), self.find.is_some(), self.replace.is_some()];
        let step_keys = [self.step.is_some(), self.set.is_some(), self.to.is_some()];
        [(file_keys, step_keys), (step_keys, file_keys)].contains(&([true; 3], [false; 3]))
    }
}
