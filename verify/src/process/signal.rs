//! The signals that terminate a process.

use schemars::JsonSchema;
use serde::Deserialize;

/// The signal with which a process is stopped.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "UPPERCASE")]
pub enum StopSignal {
    #[default]
    Term,
    Int,
    Kill,
}
