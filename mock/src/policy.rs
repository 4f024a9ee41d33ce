//! Decides which problems fail a run. `mock` and `verify` share it.

use std::borrow::Cow;

use keyless_protocol::dialect;
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::de::Error as _;
use serde::{Deserialize, Deserializer};

use crate::problem::{Problem, ProblemKind};

/// The value of `--allow`, or of a scenario's `allow`: problem kinds and refusal rules, by name.
#[derive(Clone, Debug, Default)]
pub struct AllowList(pub(crate) Vec<String>);

/// How much of its script or tape a run is expected to use.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Coverage {
    /// Every rule and every recorded conversation.
    Full,
    /// Any subset of them, because the command may run only some of its tests.
    Subset,
}

/// The effect of a problem on a run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Severity {
    /// Not reported.
    Allowed,
    /// Reported without failing the run.
    Warning,
    /// Fails the run.
    Error,
}

impl AllowList {
    /// Returns the effect of `problem` on a run with this list.
    pub fn get_severity(&self, problem: &Problem, coverage: Coverage) -> Severity {
        if self.0.iter().any(|name| name == problem.kind.get_name()) {
            Severity::Allowed
        } else if problem.is_unstarted && coverage == Coverage::Subset {
            Severity::Warning
        } else {
            Severity::Error
        }
    }

    /// Returns the refusal rules in the list, for [`crate::Settings::allow`].
    pub fn iter_refusal_rules(&self) -> impl Iterator<Item = &String> {
        self.0.iter().filter(|name| dialect::list_rule_names().any(|rule| rule == *name))
    }

    /// Returns `name` without surrounding spaces, if it is a problem kind or a refusal rule.
    pub(crate) fn parse_name(name: &str) -> Result<String, String> {
        let (name, valid_names) = (name.trim(), list_valid_names());
        match valid_names.contains(&name) {
            true => Ok(name.to_owned()),
            false => {
                Err(keyless_config::suggestion::format_unknown_name("problem kind or refusal rule", name, &valid_names))
            }
        }
    }
}

fn list_valid_names() -> Vec<&'static str> {
    ProblemKind::ALL.iter().map(|kind| kind.get_name()).chain(dialect::list_rule_names()).collect()
}

impl<'de> Deserialize<'de> for AllowList {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let names = Vec::<String>::deserialize(deserializer)?;
        names.iter().map(|name| Self::parse_name(name).map_err(D::Error::custom)).collect::<Result<_, _>>().map(Self)
    }
}

impl JsonSchema for AllowList {
    fn schema_name() -> Cow<'static, str> {
        "AllowList".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({"type": "array", "items": {"enum": list_valid_names()}})
    }
}
