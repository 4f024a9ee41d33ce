//! One item of a transcript. As JSON it is a line of `verify show --json`.

use serde::{Serialize, Serializer};

use super::find::SourceState;
use crate::evidence::Usage;
use crate::session::{Entry, Role};

/// A line of output. The names of the variants and fields are the JSON format.
#[derive(Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Record<'a> {
    Source {
        harness: &'a str,
        path: &'a str,
        state: SourceState,
        #[serde(rename = "logs")]
        log_count: usize,
    },
    Unreadable {
        path: &'a str,
        reason: &'a str,
    },
    Session {
        harness: &'a str,
        parent: Option<&'a str>,
        path: &'a str,
    },
    Message {
        role: Role,
        text: &'a str,
    },
    Call {
        id: &'a str,
        name: &'a str,
        #[serde(serialize_with = "serialize_json_or_string")]
        input: &'a str,
    },
    Result {
        id: &'a str,
        text: &'a str,
        #[serde(skip_serializing_if = "Option::is_none")]
        is_error: Option<bool>,
    },
    Error {
        text: &'a str,
    },
    Usage(Usage),
    Inherited,
    End {
        #[serde(skip_serializing_if = "Option::is_none")]
        usage: Option<Usage>,
        #[serde(rename = "torn")]
        is_truncated: bool,
    },
}

fn serialize_json_or_string<S: Serializer>(text: &str, serializer: S) -> Result<S::Ok, S::Error> {
    match sonic_rs::from_str::<sonic_rs::Value>(text) {
        Ok(value) => value.serialize(serializer),
        Err(_) => serializer.serialize_str(text),
    }
}

impl<'a> From<Entry<'a>> for Record<'a> {
    fn from(entry: Entry<'a>) -> Self {
        match entry {
            Entry::Text(role, text) => Self::Message { role, text },
            Entry::Call { id, name, input } => Self::Call { id, name, input },
            Entry::Result { id, text, is_error } => Self::Result { id, text, is_error },
            Entry::Error(text) => Self::Error { text },
            Entry::Usage(usage) => Self::Usage(usage),
            Entry::Inherited => Self::Inherited,
        }
    }
}
