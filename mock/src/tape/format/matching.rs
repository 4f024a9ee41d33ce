//! The placeholder settings that a user passes and a tape stores.

use std::collections::BTreeMap;
use std::str::FromStr;

use regex::Regex;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Machine-specific values, such as directories, by placeholder name.
pub type Values = BTreeMap<String, String>;

/// Returns this process's working, home and temporary directories.
pub fn get_machine_values() -> Values {
    let directories =
        [("cwd", std::env::current_dir().ok()), ("home", std::env::home_dir()), ("tmp", Some(std::env::temp_dir()))];
    directories.into_iter().filter_map(|(name, path)| Some((name.to_owned(), path?.to_str()?.to_owned()))).collect()
}

/// The user's placeholder settings.
#[derive(Clone, Debug, Default, PartialEq, Eq, clap::Args, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Matching {
    /// Replace each match of a regex (its first group, if it has one) with a placeholder
    #[arg(long = "pattern", value_name = "NAME=REGEX", help_heading = "Matching")]
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub patterns: Vec<UserPattern>,
    /// Disable a built-in placeholder, so that such values must be equal
    #[arg(long, value_name = "NAME", value_delimiter = ',', help_heading = "Matching")]
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub exact: Vec<PlaceholderKind>,
}

impl Matching {
    /// Whether no setting is specified.
    pub(super) fn is_default(&self) -> bool {
        *self == Self::default()
    }

    /// Adds the settings of `stored`, except patterns whose name `self` defines.
    pub(crate) fn extend_from(&mut self, stored: &Self) {
        let is_redefined = |pattern: &UserPattern| self.patterns.iter().any(|new| new.0.name == pattern.0.name);
        let patterns: Vec<_> = stored.patterns.iter().filter(|pattern| !is_redefined(pattern)).cloned().collect();
        let exact: Vec<_> = stored.exact.iter().filter(|kind| !self.exact.contains(kind)).copied().collect();
        self.patterns.extend(patterns);
        self.exact.extend(exact);
    }
}

/// `NAME=TEXT`
#[derive(Clone, Debug)]
pub struct NamedValue {
    pub name: String,
    pub text: String,
}

impl FromStr for NamedValue {
    type Err = String;

    fn from_str(pair: &str) -> Result<Self, String> {
        let is_name = |name: &str| {
            !name.is_empty() && name.chars().all(|character| character.is_alphanumeric() || "_-".contains(character))
        };
        match pair.split_once('=') {
            Some((name, text)) if is_name(name) && !text.is_empty() => {
                Ok(Self { name: name.into(), text: text.into() })
            }
            _ => Err("expected a name of letters, digits, `_` and `-`, then `=` and some text".to_owned()),
        }
    }
}

/// `NAME=REGEX`
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "String", into = "String")]
#[schemars(inline, with = "String")]
pub struct UserPattern(pub NamedValue, pub Regex);

impl FromStr for UserPattern {
    type Err = String;

    fn from_str(pair: &str) -> Result<Self, String> {
        let named = NamedValue::from_str(pair)?;
        let regex = Regex::new(&named.text).map_err(|error| error.to_string())?;
        Ok(Self(named, regex))
    }
}

impl TryFrom<String> for UserPattern {
    type Error = String;

    fn try_from(pair: String) -> Result<Self, String> {
        pair.parse()
    }
}

impl From<UserPattern> for String {
    fn from(UserPattern(NamedValue { name, text }, _): UserPattern) -> Self {
        format!("{name}={text}")
    }
}

impl PartialEq for UserPattern {
    fn eq(&self, other: &Self) -> bool {
        (&self.0.name, &self.0.text) == (&other.0.name, &other.0.text)
    }
}

impl Eq for UserPattern {}

/// The built-in placeholders that are matched by a pattern.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(rename = "Placeholder")]
pub enum PlaceholderKind {
    Date,
    Id,
    /// Process details that a harness reports.
    Process,
    /// The platform and installation path that a harness reports.
    Machine,
    /// The git branch, status and commits that a harness reports.
    Git,
}
