//! A turn: one model reply, with its faults, pacing and signals.

use indexmap::IndexMap;
use keyless_config::template::{JsonTemplate, Template};
use keyless_config::yaml::serde_helpers::{
    OneOrMany, deserialize_number_as_text, deserialize_present, deserialize_validated_map,
};
use keyless_protocol::model::{StopReason, Usage};
use schemars::JsonSchema;
use serde::{Deserialize, Deserializer};

use super::fault::Fault;
use super::pacing::Pacing;
use super::pattern::Capture;

/// A validated turn.
#[derive(Clone, Debug, Default, JsonSchema)]
#[schemars(with = "TurnFields")]
pub(crate) struct Turn {
    /// If empty, the reply is the success text.
    pub blocks: Vec<BlockSpec>,
    pub stop: Option<StopReason>,
    pub usage: Option<Usage>,
    pub attempts: Vec<Fault>,
    pub fault: Option<Fault>,
    pub pacing: Pacing,
    pub hold: Option<String>,
    pub signal: Option<String>,
    pub optional: bool,
    pub capture: IndexMap<String, Capture>,
}

impl Turn {
    /// Returns the number of requests that receive a fault from `attempts`.
    pub fn count_attempts(&self) -> u64 {
        self.attempts.iter().map(|fault| u64::from(fault.times)).sum()
    }

    /// Returns the element of `attempts` for the 1-based `attempt`.
    pub fn find_attempt_fault(&self, attempt: u64) -> Option<&Fault> {
        let mut attempt_count = 0;
        self.attempts.iter().find(|fault| {
            attempt_count += u64::from(fault.times);
            attempt <= attempt_count
        })
    }
}

/// One model reply. If it has no text or call, it is the success text.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[schemars(rename = "Turn")]
struct TurnFields {
    /// Reasoning, sent first.
    #[serde(deserialize_with = "deserialize_present")]
    think: Option<Template>,
    /// The reply's text.
    #[serde(deserialize_with = "deserialize_present")]
    say: Option<Template>,
    /// The text of a refusal.
    #[serde(deserialize_with = "deserialize_present")]
    refuse: Option<Template>,
    /// A tool call, or a list of parallel ones.
    call: OneOrMany<CallSpec>,
    /// A command for the harness's own shell tool, or a list of parallel ones.
    #[serde(deserialize_with = "deserialize_number_as_text")]
    shell: OneOrMany<Template>,
    /// The reply's blocks, in an explicit order.
    blocks: Vec<BlockSpec>,
    /// Replaces the stop reason.
    stop: Option<StopReason>,
    /// Replaces the token counts.
    usage: Option<Usage>,
    /// Faults that are served before the reply, one for each request.
    attempts: OneOrMany<Fault>,
    /// A fault that is served instead of the reply on every attempt.
    fault: Option<Fault>,
    /// The timing and chunking of the reply.
    pace: Pacing,
    /// The signal that must be raised before the reply is sent.
    hold: Option<String>,
    /// The signal that is raised when the request for this turn arrives.
    signal: Option<String>,
    /// Whether the turn may be unused.
    optional: bool,
    /// Template variables, each from the newest match of a regex in the history.
    capture: IndexMap<String, Capture>,
}

impl TurnFields {
    fn validate(self) -> Result<Turn, String> {
        let mut blocks: Vec<_> = (self.think.map(BlockSpec::Think).into_iter())
            .chain(self.say.map(BlockSpec::Say))
            .chain(self.refuse.map(BlockSpec::Refuse))
            .chain(self.call.0.into_iter().map(BlockSpec::Call))
            .chain(self.shell.0.into_iter().map(BlockSpec::Shell))
            .collect();
        if !blocks.is_empty() && !self.blocks.is_empty() {
            return Err("`blocks` cannot be combined with `think`, `say`, `refuse`, `call` or `shell`".into());
        }
        blocks.extend(self.blocks);
        if self.fault.as_ref().is_some_and(|fault| fault.times != 1) {
            return Err("`fault` is served every time; for `times`, list it under `attempts`".into());
        }
        if self.capture.contains_key("request") {
            return Err("a capture cannot be named `request`, which is a built-in template variable".into());
        }
        let count_cached_tokens = |usage: Usage| usage.cache_read.saturating_add(usage.cache_write);
        if self.usage.is_some_and(|usage| count_cached_tokens(usage) > usage.input) {
            return Err("`usage.input` includes cached tokens, so it must be at least cache_read + cache_write".into());
        }
        Ok(Turn {
            blocks,
            stop: self.stop,
            usage: self.usage,
            attempts: self.attempts.0,
            fault: self.fault,
            pacing: self.pace,
            hold: self.hold,
            signal: self.signal,
            optional: self.optional,
            capture: self.capture,
        })
    }
}

impl<'de> Deserialize<'de> for Turn {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserialize_validated_map(deserializer, TurnFields::validate)
    }
}

/// A block of a reply, before its templates are rendered.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(rename = "Block")]
pub(crate) enum BlockSpec {
    Think(Template),
    Say(Template),
    Refuse(Template),
    Call(CallSpec),
    Shell(Template),
}

/// A validated tool call.
#[derive(Clone, Debug, JsonSchema)]
#[schemars(with = "CallFields")]
pub(crate) struct CallSpec {
    pub name: Template,
    pub arguments: Arguments,
    pub unoffered: bool,
}

/// The forms in which a call's arguments can be specified.
#[derive(Clone, Debug)]
pub(crate) enum Arguments {
    Json(JsonTemplate),
    Raw(Template),
    Fragments(Vec<Template>),
}

/// A tool call.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "Call")]
struct CallFields {
    /// The tool's name.
    name: Template,
    /// The arguments, as a map.
    #[schemars(with = "Option<serde_json::Map<String, serde_json::Value>>")]
    args: Option<JsonTemplate>,
    /// The arguments as verbatim text, such as invalid JSON or a custom tool's input.
    raw_args: Option<Template>,
    /// The arguments as the exact deltas to stream.
    fragments: Option<Vec<Template>>,
    /// Whether the call is valid even if the request does not offer the tool.
    #[serde(default)]
    unoffered: bool,
}

impl CallFields {
    fn validate(self) -> Result<CallSpec, String> {
        let arguments = match (self.args, self.raw_args, self.fragments) {
            (None, None, None) => Arguments::Raw(Template::Plain("{}".into())),
            (Some(map @ JsonTemplate::Map(_)), None, None) => Arguments::Json(map),
            (Some(_), None, None) => return Err("`args` must be a map; for text use `raw_args`".into()),
            (None, Some(text), None) => Arguments::Raw(text),
            (None, None, Some(fragments)) => Arguments::Fragments(fragments),
            _ => return Err("a call takes only one of `args`, `raw_args` and `fragments`".into()),
        };
        Ok(CallSpec { name: self.name, arguments, unoffered: self.unoffered })
    }
}

impl<'de> Deserialize<'de> for CallSpec {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserialize_validated_map(deserializer, CallFields::validate)
    }
}
