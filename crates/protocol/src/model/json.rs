//! JSON values and strings that borrow from the request body and are parsed on demand.

use std::borrow::Cow;
use std::fmt;

use serde::Deserialize;

/// The source text of any valid JSON value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct RawJson<'a>(&'a str);

impl<'a> RawJson<'a> {
    /// Wraps `source`, which must be valid JSON.
    pub fn from_valid(source: &'a str) -> Self {
        Self(source)
    }

    /// Returns the JSON source text.
    pub fn as_raw(self) -> &'a str {
        self.0
    }

    /// Deserializes the value.
    pub fn parse<T: Deserialize<'a>>(self) -> Result<T, String> {
        serde_json::from_str(self.0).map_err(|error| error.to_string())
    }
}

/// A string that is unescaped only on demand.
#[derive(Clone, Debug)]
pub struct LazyString<'a>(Repr<'a>);

#[derive(Clone, Debug)]
enum Repr<'a> {
    /// A JSON string literal with escapes, quotes included.
    Escaped(&'a str),
    Unescaped(Cow<'a, str>),
}

impl<'a> LazyString<'a> {
    /// Wraps `literal`, which must be a valid JSON string including its quotes.
    pub fn from_literal(literal: &'a str) -> Self {
        Self(Repr::Escaped(literal))
    }

    /// Returns the unescaped string, which is borrowed unless it has escapes. An unpaired surrogate becomes U+FFFD.
    pub fn unescape(&self) -> Cow<'_, str> {
        match self.0 {
            Repr::Escaped(literal) => {
                let mut deserializer = sonic_rs::Deserializer::from_str(literal).utf8_lossy();
                String::deserialize(&mut deserializer).map_or(Cow::Borrowed(self.as_raw()), Cow::Owned)
            }
            Repr::Unescaped(_) => Cow::Borrowed(self.as_raw()),
        }
    }

    /// Returns the string with its escape sequences intact. Does not allocate.
    pub fn as_raw(&self) -> &str {
        match &self.0 {
            Repr::Escaped(literal) => &literal[1..literal.len() - 1],
            Repr::Unescaped(text) => text,
        }
    }

    /// Whether the string has no characters.
    pub fn is_empty(&self) -> bool {
        self.as_raw().is_empty()
    }
}

impl Default for LazyString<'_> {
    fn default() -> Self {
        "".into()
    }
}

impl<'a> From<&'a str> for LazyString<'a> {
    fn from(text: &'a str) -> Self {
        LazyString(Repr::Unescaped(text.into()))
    }
}

impl From<String> for LazyString<'_> {
    fn from(text: String) -> Self {
        LazyString(Repr::Unescaped(text.into()))
    }
}

/// Converts to the JSON source text, for tool inputs and results that a dialect sends as objects.
impl<'a> From<RawJson<'a>> for LazyString<'a> {
    fn from(json: RawJson<'a>) -> Self {
        json.0.into()
    }
}

impl fmt::Display for LazyString<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.unescape())
    }
}
