//! Server settings. Command-line flags and check-file keys have the same names.

use std::num::{NonZeroU32, NonZeroUsize};
use std::str::FromStr;

use axum::http::HeaderValue;
use clap::{Args, ValueEnum};
use keyless_config::yaml::ExactJson;
use keyless_protocol::dialect;
use schemars::JsonSchema;
use serde::de::Error as _;
use serde::{Deserialize, Deserializer};

use crate::problem::ProblemKind;
use crate::script::{Behaviour, Pacing};

/// The settings of a mock. Every field is optional.
#[derive(Clone, Debug, Default, Args, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    /// Respond with 401 to requests that do not have this API key
    #[arg(long, value_name = "KEY", help_heading = "Provider")]
    pub api_key: Option<String>,
    /// Report constant token counts, or count the request and its cached prefix
    #[arg(long, value_enum, default_value_t, help_heading = "Provider")]
    pub usage: UsageMode,
    /// Respond with the provider's overflow error to prompts with more tokens
    #[arg(long, value_name = "TOKENS", help_heading = "Provider")]
    pub context_window: Option<u64>,
    /// Accept requests that a provider would refuse
    #[arg(long, help_heading = "Provider")]
    pub lenient: bool,
    /// Disable these refusal rules
    // Reads the values of `--allow`, which `cli::args` defines for every command.
    #[arg(from_global)]
    #[serde(deserialize_with = "deserialize_refusal_rules")]
    pub allow: Vec<String>,
    /// The request id in every response [default: mock-request-N]
    #[arg(long, value_name = "ID", value_parser = parse_header_value, help_heading = "Provider")]
    #[serde(deserialize_with = "deserialize_request_id")]
    pub request_id: Option<String>,
    /// The maximum number of model requests; later ones are refused
    #[arg(long, value_name = "N", help_heading = "Provider")]
    pub max_requests: Option<u64>,

    /// The reply text of `success` [default: mock response recovered]
    #[arg(long, value_name = "TEXT", help_heading = "Replies")]
    pub success_text: Option<String>,
    /// The reasoning text of `reasoning_success` [default: mock reasoning]
    #[arg(long, value_name = "TEXT", help_heading = "Replies")]
    pub reasoning_text: Option<String>,
    /// The tool that `tool_call_success` calls [default: mock_tool]
    #[arg(long, value_name = "NAME", help_heading = "Replies")]
    pub tool_name: Option<String>,
    /// The arguments of that call [default: {"value":"mock"}]
    #[arg(long, value_name = "JSON", value_parser = parse_json_arguments, help_heading = "Replies")]
    #[serde(deserialize_with = "deserialize_tool_arguments")]
    #[schemars(with = "Option<serde_json::Value>")]
    pub tool_arguments: Option<String>,

    /// Characters in a delta [default: 8]
    #[arg(long, value_name = "N", help_heading = "Pace")]
    pub chunk_size: Option<NonZeroUsize>,
    /// Delay between deltas [default: none; 25 for `slow_success`]
    #[arg(long, value_name = "MS", help_heading = "Pace")]
    pub chunk_delay_ms: Option<u32>,
    /// Delay before the first delta
    #[arg(long, value_name = "MS", help_heading = "Pace")]
    pub first_token_ms: Option<u32>,
    /// Send output at this rate
    #[arg(long, value_name = "N", help_heading = "Pace")]
    pub tokens_per_second: Option<NonZeroU32>,
    /// Write the body this many bytes at a time
    #[arg(long, value_name = "N", help_heading = "Pace")]
    pub split_bytes: Option<NonZeroUsize>,

    /// The text sent before a stream is truncated [default: discarded partial response]
    #[arg(long, value_name = "TEXT", help_heading = "Faults")]
    pub partial_text: Option<String>,
    /// Delay between the last byte and a reset [default: 10]
    #[arg(long, value_name = "MS", help_heading = "Faults")]
    pub disconnect_delay_ms: Option<u32>,
    /// The Retry-After delay of `rate_limit` [default: 1000]
    #[arg(long, value_name = "MS", help_heading = "Faults")]
    pub retry_after_ms: Option<u32>,
    /// Refuse connections for this long [default: none; 750 for `connection_refused`]
    #[arg(long, value_name = "MS", help_heading = "Faults")]
    pub listen_delay_ms: Option<u32>,
    /// Seed `random` and fix the clock in replies, so that responses are reproducible
    #[arg(long, value_name = "N", help_heading = "Faults")]
    pub seed: Option<u64>,
    /// The behaviours that `random` samples, and their weights
    #[arg(long, value_name = "NAME=WEIGHT,…", help_heading = "Faults")]
    pub random_weights: Option<Weights>,

    /// The journal's memory limit; the oldest requests are evicted and counted [default: 48]
    #[arg(long, value_name = "MB", help_heading = "Output")]
    pub journal_mb: Option<NonZeroU32>,
}

impl Settings {
    /// Returns the default pacing of replies.
    pub(crate) fn get_pacing(&self) -> Pacing {
        Pacing {
            chunk_size: self.chunk_size,
            chunk_delay_ms: self.chunk_delay_ms,
            first_token_ms: self.first_token_ms,
            tokens_per_second: self.tokens_per_second,
            split_bytes: self.split_bytes,
        }
    }
}

/// How token usage is computed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, ValueEnum, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum UsageMode {
    #[default]
    Constant,
    Sized,
}

/// Behaviours and their weights, as in `success=9,rate_limit=1`.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
pub struct Weights(Vec<(Behaviour, f64)>);

impl Weights {
    const DEFAULT: &[(Behaviour, f64)] = &[
        (Behaviour::Success, 50.0),
        (Behaviour::SlowSuccess, 10.0),
        (Behaviour::RateLimit, 8.0),
        (Behaviour::ServerError, 6.0),
        (Behaviour::ServiceUnavailable, 4.0),
        (Behaviour::ConnectionReset, 5.0),
        (Behaviour::StreamDisconnect, 4.0),
        (Behaviour::PartialDisconnect, 5.0),
        (Behaviour::PartialEof, 3.0),
        (Behaviour::StreamError, 3.0),
        (Behaviour::Empty, 2.0),
    ];

    /// Returns the behaviour at `quantile`, in `0.0..1.0`, of `weights` or of the default distribution.
    pub(crate) fn sample_behaviour(weights: Option<&Self>, quantile: f64) -> Behaviour {
        let weights = weights.map_or(Self::DEFAULT, |custom| &custom.0);
        let mut remaining_weight = quantile * weights.iter().map(|(_, weight)| weight).sum::<f64>();
        let selected = weights.iter().find(|(_, weight)| {
            remaining_weight -= weight;
            remaining_weight < 0.0
        });
        selected.unwrap_or(&weights[0]).0
    }
}

impl FromStr for Weights {
    type Err = String;

    fn from_str(list: &str) -> Result<Self, String> {
        let mut weights = Vec::new();
        for entry in list.split(',') {
            let (name, weight) = entry.split_once('=').ok_or(format!("`{entry}` is not NAME=WEIGHT"))?;
            let behaviour: Behaviour = name.trim().parse()?;
            if matches!(behaviour, Behaviour::Random | Behaviour::ConnectionRefused) {
                return Err(format!("`random` cannot select `{}`", behaviour.get_name()));
            }
            match weight.trim().parse::<f64>() {
                Ok(0.0) => {}
                Ok(weight) if weight > 0.0 && weight.is_finite() => weights.push((behaviour, weight)),
                _ => return Err(format!("the weight in `{entry}` must be a non-negative number")),
            }
        }
        if weights.is_empty() {
            return Err("at least one weight must be above 0".into());
        }
        Ok(Self(weights))
    }
}

impl TryFrom<String> for Weights {
    type Error = String;

    fn try_from(list: String) -> Result<Self, String> {
        list.parse()
    }
}

fn parse_refusal_rule(name: &str) -> Result<String, String> {
    let rule_names: Vec<_> = dialect::list_rule_names().collect();
    let name = name.trim();
    match rule_names.contains(&name) {
        true => Ok(name.to_owned()),
        false if ProblemKind::ALL.iter().any(|kind| kind.get_name() == name) => {
            Err(format!("`{name}` is a problem kind; list it under the scenario's `allow`"))
        }
        false => Err(keyless_config::suggestion::format_unknown_name("refusal rule", name, &rule_names)),
    }
}

fn deserialize_refusal_rules<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<String>, D::Error> {
    let names = Vec::<String>::deserialize(deserializer)?;
    names.iter().map(|name| parse_refusal_rule(name).map_err(D::Error::custom)).collect()
}

fn parse_header_value(text: &str) -> Result<String, String> {
    match HeaderValue::from_str(text) {
        Ok(_) => Ok(text.to_owned()),
        Err(_) => Err("an HTTP header cannot contain control characters".into()),
    }
}

fn deserialize_request_id<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<String>, D::Error> {
    parse_header_value(&String::deserialize(deserializer)?).map(Some).map_err(D::Error::custom)
}

fn parse_json_arguments(text: &str) -> Result<String, String> {
    match serde_json::from_str::<serde::de::IgnoredAny>(text) {
        Ok(_) => Ok(text.to_owned()),
        Err(error) => Err(format!("the tool's arguments are not JSON: {error}")),
    }
}

fn deserialize_tool_arguments<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<String>, D::Error> {
    match ExactJson::deserialize(deserializer)? {
        ExactJson::Text(text) => parse_json_arguments(&text).map(Some).map_err(D::Error::custom),
        value => serde_json::to_string(&value).map(Some).map_err(D::Error::custom),
    }
}
