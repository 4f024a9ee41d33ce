//! A behaviour and its options: the value of `fault`, or an element of `attempts`.

use std::borrow::Cow;
use std::num::NonZeroU32;

use axum::http::{HeaderName, HeaderValue, header};
use indexmap::IndexMap;
use keyless_config::yaml::serde_helpers::deserialize_scalar_or_map;
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Deserializer};

use super::behaviour::{Behaviour, CONNECTION_REFUSED_ERROR};

/// A validated behaviour with its options.
#[derive(Clone, Debug)]
pub(crate) struct Fault {
    pub behaviour: Behaviour,
    pub status: Option<u16>,
    pub message: Option<String>,
    pub code: Option<String>,
    pub text: Option<String>,
    pub times: u32,
    /// The number of seconds after the time of the response.
    pub retry_after_date: Option<u32>,
    pub headers: Vec<(HeaderName, HeaderValue)>,
}

/// The header that gives the retry delay in milliseconds.
pub(crate) const RETRY_AFTER_MS: HeaderName = HeaderName::from_static("retry-after-ms");

impl From<Behaviour> for Fault {
    fn from(behaviour: Behaviour) -> Self {
        Self {
            behaviour,
            status: None,
            message: None,
            code: None,
            text: None,
            times: 1,
            retry_after_date: None,
            headers: Vec::new(),
        }
    }
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
struct FaultOptions {
    /// The behaviour. With only a status it is `http_error`.
    fault: Option<Behaviour>,
    /// The error's status, from 400 to 599.
    status: Option<u16>,
    /// The error's message.
    message: Option<String>,
    /// The error's code, where the dialect has one.
    code: Option<String>,
    /// The text sent before a stream is truncated.
    text: Option<String>,
    /// The number of attempts that receive this fault.
    times: Option<NonZeroU32>,
    /// Sends `Retry-After` in seconds.
    retry_after: Option<f64>,
    /// Sends `retry-after-ms`.
    retry_after_ms: Option<u64>,
    /// Sends `Retry-After` as the date at least this many seconds ahead.
    retry_after_date: Option<u32>,
    /// Additional response headers.
    headers: IndexMap<String, String>,
}

impl FaultOptions {
    fn validate(self) -> Result<Fault, String> {
        let behaviour = self.resolve_behaviour()?;
        let name = behaviour.get_name();
        let has_error_fields = self.status.is_some() || self.message.is_some() || self.code.is_some();
        if has_error_fields && behaviour.get_error().is_none() {
            return Err(format!("`{name}` sends no error, so it takes no status, message or code"));
        }
        let is_partial =
            matches!(behaviour, Behaviour::PartialDisconnect | Behaviour::PartialEof | Behaviour::StreamError);
        if self.text.is_some() && !is_partial {
            return Err(format!("`{name}` sends no partial text, so it takes no `text`"));
        }
        Ok(Fault {
            behaviour,
            headers: self.build_headers()?,
            status: self.status,
            message: self.message,
            code: self.code,
            text: self.text,
            times: self.times.map_or(1, NonZeroU32::get),
            retry_after_date: self.retry_after_date,
        })
    }

    fn resolve_behaviour(&self) -> Result<Behaviour, String> {
        match (self.fault, self.status) {
            (_, Some(status)) if !(400..600).contains(&status) => {
                Err(format!("status {status} is not an error; use 400 to 599"))
            }
            (None, None) => Err("a fault requires `fault: NAME` or `status: NUMBER`".into()),
            (Some(Behaviour::ConnectionRefused), _) => Err(CONNECTION_REFUSED_ERROR.into()),
            (behaviour, _) => Ok(behaviour.unwrap_or(Behaviour::HttpError)),
        }
    }

    fn build_headers(&self) -> Result<Vec<(HeaderName, HeaderValue)>, String> {
        if self.retry_after.is_some() && self.retry_after_date.is_some() {
            return Err("`retry_after` and `retry_after_date` are mutually exclusive".into());
        }
        let retry_headers = [
            (header::RETRY_AFTER.to_string(), self.retry_after.map(|delay| delay.to_string())),
            (RETRY_AFTER_MS.to_string(), self.retry_after_ms.map(|delay| delay.to_string())),
        ];
        let retry_headers = retry_headers.into_iter().filter_map(|(name, value)| Some((name, value?)));
        retry_headers
            .chain(self.headers.clone())
            .map(|(name, value)| match (name.parse(), value.parse()) {
                (Ok(header::CONTENT_LENGTH | header::TRANSFER_ENCODING), _) => {
                    Err(format!("the server sets `{name}` itself"))
                }
                (Ok(name), Ok(value)) => Ok((name, value)),
                _ => Err(format!("{name:?}: {value:?} is not a valid HTTP header")),
            })
            .collect()
    }
}

impl<'de> Deserialize<'de> for Fault {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let from_text = |text: &str| {
            let options = match text.parse() {
                Ok(status) => FaultOptions { status: Some(status), ..Default::default() },
                Err(_) => FaultOptions { fault: Some(text.parse()?), ..Default::default() },
            };
            options.validate()
        };
        deserialize_scalar_or_map(deserializer, "a fault's name, or a map", from_text, FaultOptions::validate)
    }
}

impl JsonSchema for Fault {
    fn schema_name() -> Cow<'static, str> {
        "Fault".into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        json_schema!({"anyOf": [
            generator.subschema_for::<Behaviour>(),
            {"type": "integer", "minimum": 400, "maximum": 599},
            generator.subschema_for::<FaultOptions>(),
        ]})
    }
}
