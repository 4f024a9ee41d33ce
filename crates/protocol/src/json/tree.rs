//! A JSON tree that retains the source text of every value, so that an edit preserves number formats and white space.

use std::ops::Range;

use indexmap::IndexMap;
use serde_json::value::RawValue;

use crate::model::LazyString;

const MAX_DEPTH: usize = 128;

/// A JSON value and its source text.
pub struct Node<'a> {
    /// The value's JSON text.
    pub source: &'a str,
    /// The value's members.
    pub children: Children<'a>,
}

/// The members of a [`Node`].
pub enum Children<'a> {
    /// A scalar has no members.
    None,
    /// The items of an array.
    Array(Vec<Node<'a>>),
    /// The fields of an object, in source order.
    Object(IndexMap<String, Node<'a>>),
}

impl<'a> Node<'a> {
    /// Returns `None` if `source` is not JSON or is nested more than 128 levels deep.
    pub fn parse(source: &'a str) -> Option<Self> {
        Self::from_raw(serde_json::from_str(source).ok()?, 0)
    }

    fn from_raw(raw: &'a RawValue, depth: usize) -> Option<Self> {
        let source = (depth < MAX_DEPTH).then(|| raw.get())?;
        let children = match source.as_bytes()[0] {
            b'[' => {
                let items = serde_json::from_str::<Vec<_>>(source).ok()?.into_iter();
                Children::Array(items.map(|item| Self::from_raw(item, depth + 1)).collect::<Option<_>>()?)
            }
            b'{' => {
                let fields = serde_json::from_str::<IndexMap<_, _>>(source).ok()?.into_iter();
                let fields = fields.map(|(name, value)| Some((name, Self::from_raw(value, depth + 1)?)));
                Children::Object(fields.collect::<Option<_>>()?)
            }
            _ => Children::None,
        };
        Some(Self { source, children })
    }

    /// Returns the field `name` of an object.
    pub fn get(&self, name: &str) -> Option<&Self> {
        match &self.children {
            Children::Object(fields) => fields.get(name),
            _ => None,
        }
    }

    /// Returns the unescaped value of a string.
    pub fn to_text(&self) -> Option<String> {
        self.source.starts_with('"').then(|| LazyString::from_literal(self.source).unescape().into_owned())
    }

    /// Returns the byte range of this node in `document`, the text that it was parsed from.
    pub fn get_range(&self, document: &str) -> Range<usize> {
        let start = self.source.as_ptr().addr() - document.as_ptr().addr();
        start..start + self.source.len()
    }
}
