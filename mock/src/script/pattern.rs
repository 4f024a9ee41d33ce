//! The text and regex patterns of conditions and captures.

use std::borrow::Cow;
use std::fmt;

use keyless_config::template::Template;
use keyless_config::text::format_excerpt;
use keyless_config::yaml::serde_helpers::{deserialize_number_as_text, deserialize_scalar_or_map};
use minijinja::Value;
use regex::Regex;
use regex_syntax::hir::literal::Extractor;
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::de::Error as _;
use serde::{Deserialize, Deserializer};

/// Allows a case-insensitive prefix of five letters.
const MAX_PREFIX_COUNT: usize = 32;

/// A substring or regular expression to search for.
#[derive(Clone, Debug)]
pub(crate) enum Pattern {
    Text(String),
    Regex(Regex),
    /// A template that matches nothing until the script's variables are rendered.
    Unrendered {
        source: Template,
        is_regex: bool,
    },
}

impl Pattern {
    fn new(source: Template, is_regex: bool) -> Result<Self, String> {
        match source {
            Template::Plain(text) if is_regex => Regex::new(&text).map(Self::Regex).map_err(|error| {
                let error = error.to_string();
                let cause = error.lines().last().unwrap_or_default().trim_start_matches("error: ");
                format!("invalid regex {}: {cause}", format_excerpt(&text))
            }),
            Template::Plain(text) => Ok(Self::Text(text)),
            source => Ok(Self::Unrendered { source, is_regex }),
        }
    }

    /// Renders a template pattern with `variables`. Other patterns are unchanged.
    pub fn render_variables(&mut self, variables: &Value) -> Result<(), String> {
        if let Self::Unrendered { source, is_regex } = self {
            let text = source.render(&|| variables.clone())?;
            *self = Self::new(Template::Plain(text), *is_regex)?;
        }
        Ok(())
    }

    /// Whether the pattern occurs in `text`.
    pub fn matches_substring(&self, text: &str) -> bool {
        match self {
            Self::Text(substring) => text.contains(substring.as_str()),
            Self::Regex(regex) => regex.is_match(text),
            Self::Unrendered { .. } => false,
        }
    }

    /// Returns literals such that every match starts with one of them, or `None` if there is no small set.
    pub fn list_prefixes(&self) -> Option<Vec<Vec<u8>>> {
        let prefixes = match self {
            Self::Text(text) => vec![text.clone().into_bytes()],
            Self::Regex(regex) => {
                let syntax = regex_syntax::parse(regex.as_str()).ok()?;
                let sequence = Extractor::new().limit_total(MAX_PREFIX_COUNT).extract(&syntax);
                sequence.literals()?.iter().map(|prefix| prefix.as_bytes().to_vec()).collect()
            }
            Self::Unrendered { .. } => return None,
        };
        prefixes.iter().all(|prefix| !prefix.is_empty()).then_some(prefixes)
    }

    /// Like [`Self::matches_substring`], but plain text must equal `name`.
    pub fn matches_name(&self, name: &str) -> bool {
        match self {
            Self::Text(expected) => name == expected,
            other => other.matches_substring(name),
        }
    }
}

impl fmt::Display for Pattern {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Text(text) => formatter.write_str(&format_excerpt(text)),
            Self::Regex(regex) => write!(formatter, "/{regex}/"),
            Self::Unrendered { .. } => formatter.write_str("a template"),
        }
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct RegexPattern {
    /// A regular expression. It matches at any position unless it is anchored.
    regex: Template,
}

impl<'de> Deserialize<'de> for Pattern {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserialize_number_as_text(deserializer).map(|TextOrRegex(pattern)| pattern)
    }
}

/// A pattern in either of its forms.
struct TextOrRegex(Pattern);

impl<'de> Deserialize<'de> for TextOrRegex {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserialize_scalar_or_map(
            deserializer,
            "text in quotes, or {regex: …}",
            |text| Pattern::new(Template::new(text)?, false).map(Self),
            |RegexPattern { regex }| Pattern::new(regex, true).map(Self),
        )
    }
}

impl JsonSchema for Pattern {
    fn schema_name() -> Cow<'static, str> {
        "Pattern".into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        let regex = generator.subschema_for::<RegexPattern>();
        json_schema!({"anyOf": [{"type": ["string", "number", "boolean"]}, regex]})
    }
}

/// A regular expression whose first group, or else whole match, is a template variable.
#[derive(Clone, Debug, JsonSchema)]
#[schemars(with = "String")]
pub(crate) struct Capture(pub Pattern);

impl Capture {
    /// Returns the captured value of the last match in `text`.
    pub fn find_last_match<'t>(&self, text: &'t str) -> Option<&'t str> {
        let Pattern::Regex(regex) = &self.0 else {
            return None;
        };
        let groups = regex.captures_iter(text).last()?;
        groups.get(1).or(groups.get(0)).map(|group| group.as_str())
    }
}

impl<'de> Deserialize<'de> for Capture {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Pattern::new(Template::deserialize(deserializer)?, true).map(Self).map_err(D::Error::custom)
    }
}
