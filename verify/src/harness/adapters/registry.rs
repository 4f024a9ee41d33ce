//! The list of adapters.

use schemars::JsonSchema;
use serde::Deserialize;

use super::{claude_code, codex, dsh, gemini, opencode, pi, text};
use crate::harness::adapter::HarnessAdapter;
use crate::session::LogFormat;

/// The adapter that decodes a harness's stream and session logs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[schemars(rename = "DecoderName")]
pub enum AdapterName {
    Dsh,
    Codex,
    ClaudeCode,
    Opencode,
    Pi,
    Gemini,
    /// For a harness that only prints its reply.
    Text,
}

impl AdapterName {
    const ALL: &[Self] =
        &[Self::Dsh, Self::Codex, Self::ClaudeCode, Self::Opencode, Self::Pi, Self::Gemini, Self::Text];

    /// Returns the adapter with this name.
    pub fn get_adapter(self) -> &'static dyn HarnessAdapter {
        match self {
            Self::Dsh => &dsh::DshAdapter,
            Self::Codex => &codex::CodexAdapter,
            Self::ClaudeCode => &claude_code::ClaudeCodeAdapter,
            Self::Opencode => &opencode::OpencodeAdapter,
            Self::Pi => &pi::PiAdapter,
            Self::Gemini => &gemini::GeminiAdapter,
            Self::Text => &text::TextAdapter,
        }
    }
}

/// Returns the log format of every adapter that has one.
pub fn iter_log_formats() -> impl Iterator<Item = &'static LogFormat> {
    AdapterName::ALL.iter().filter_map(|name| name.get_adapter().get_log_format())
}
