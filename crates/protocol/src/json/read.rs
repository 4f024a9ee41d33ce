//! A validating, zero-copy pull parser for JSON.

use std::borrow::Cow;

use super::{Error, Result, string};
use crate::model::{LazyString, RawJson};

const MAX_DEPTH: usize = 128;
/// Limits memory use: a decoded value is much larger than the three bytes of `{},`.
const MAX_READ_VALUE_COUNT: usize = 2_000_000;

/// The type of a JSON value, as determined by its first byte.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ValueKind {
    String,
    Array,
    Object,
    Other,
}

/// Validates a JSON document in one pass, and decodes only the values that the caller reads. Between calls, `offset` is
/// at the first byte of a value.
pub struct Reader<'a> {
    source: &'a str,
    offset: usize,
    depth: usize,
    read_value_count: usize,
}

impl<'a> Reader<'a> {
    /// Parses `source`, which must be exactly one value, with `read_value`.
    pub fn parse_document<T>(source: &'a str, read_value: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let mut reader = Self { source, offset: 0, depth: 0, read_value_count: 0 };
        reader.skip_whitespace();
        let value = read_value(&mut reader)?;
        reader.skip_whitespace();
        match reader.peek_byte() {
            None => Ok(value),
            Some(_) => Err(Error::from_syntax("trailing characters", reader.offset)),
        }
    }

    /// Returns the byte offset of the next value in the source.
    pub fn get_offset(&self) -> usize {
        self.offset
    }

    /// Skips the next value, which an earlier pass has validated and which ends at the offset `end`.
    pub fn skip_to(&mut self, end: usize) {
        self.offset = end;
    }

    /// Returns the type of the next value without consuming it.
    pub fn peek_kind(&self) -> ValueKind {
        match self.peek_byte() {
            Some(b'"') => ValueKind::String,
            Some(b'[') => ValueKind::Array,
            Some(b'{') => ValueKind::Object,
            _ => ValueKind::Other,
        }
    }

    /// Reads an object, and calls `read_field` for each non-null field. Skips the values that it does not consume.
    pub fn read_object(&mut self, mut read_field: impl FnMut(&mut Self, &str) -> Result) -> Result {
        self.expect_kind(ValueKind::Object, "an object")?;
        self.read_members(b'}', |reader, _| {
            if reader.peek_kind() != ValueKind::String {
                return Err(reader.build_syntax_error());
            }
            let key = reader.read_str()?;
            reader.skip_whitespace();
            if !reader.consume_byte(b':') {
                return Err(reader.build_syntax_error());
            }
            reader.skip_whitespace();
            let start = reader.offset;
            if reader.peek_byte() != Some(b'n') {
                read_field(reader, &key).map_err(|error| error.prepend_field(&key))?;
            }
            reader.finish_value(start)
        })
    }

    /// Reads an array, and calls `read_item` for each item. Skips the items that it does not consume.
    pub fn read_array(&mut self, mut read_item: impl FnMut(&mut Self) -> Result) -> Result {
        self.expect_kind(ValueKind::Array, "an array")?;
        self.read_members(b']', |reader, index| {
            let start = reader.offset;
            read_item(reader).map_err(|error| error.prepend_index(index))?;
            reader.finish_value(start)
        })
    }

    /// Reads an array, and collects the results of `read_item`.
    pub fn read_list<T>(&mut self, mut read_item: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let mut items = Vec::new();
        self.read_array(|reader| read_item(reader).map(|item| items.push(item)))?;
        Ok(items)
    }

    /// Reads an object, and returns the result of `read_value` for its field `name`.
    pub fn read_field<T>(
        &mut self,
        name: &str,
        mut read_value: impl FnMut(&mut Self) -> Result<T>,
    ) -> Result<Option<T>> {
        let mut value = None;
        self.read_object(|reader, key| {
            if key == name {
                value = Some(read_value(reader)?);
            }
            Ok(())
        })?;
        Ok(value)
    }

    /// Reads a string without unescaping it.
    #[inline]
    pub fn read_lazy_string(&mut self) -> Result<LazyString<'a>> {
        let (literal, has_escapes) = self.read_literal()?;
        Ok(match has_escapes {
            true => LazyString::from_literal(literal),
            false => literal[1..literal.len() - 1].into(),
        })
    }

    /// Reads and unescapes a string, such as a key, a role or a type.
    #[inline]
    pub fn read_str(&mut self) -> Result<Cow<'a, str>> {
        let (literal, has_escapes) = self.read_literal()?;
        Ok(match has_escapes {
            true => LazyString::from_literal(literal).unescape().into_owned().into(),
            false => literal[1..literal.len() - 1].into(),
        })
    }

    /// Reads a string, or the JSON text of any other value.
    pub fn read_string_or_raw(&mut self) -> Result<LazyString<'a>> {
        match self.peek_kind() {
            ValueKind::String => self.read_lazy_string(),
            _ => self.read_raw().map(LazyString::from),
        }
    }

    /// Reads `true` or `false`.
    pub fn read_bool(&mut self) -> Result<bool> {
        let value = self.read_raw()?.as_raw().parse();
        value.map_err(|_| Error::from_schema_violation("expected true or false"))
    }

    /// Reads a non-negative integer, which may be written as a float.
    pub fn read_u64(&mut self) -> Result<u64> {
        match self.read_raw()?.as_raw().parse::<f64>() {
            Ok(number) if number >= 0.0 && number.fract() == 0.0 => Ok(number as u64),
            _ => Err(Error::from_schema_violation("expected a non-negative integer")),
        }
    }

    /// Reads any value as JSON text.
    pub fn read_raw(&mut self) -> Result<RawJson<'a>> {
        self.read_with_raw(Self::skip_value).map(|((), source)| source)
    }

    /// Returns the result of `read_value`, and the JSON text that it consumed.
    pub fn read_with_raw<T>(&mut self, read_value: impl FnOnce(&mut Self) -> Result<T>) -> Result<(T, RawJson<'a>)> {
        let start = self.offset;
        let value = read_value(self)?;
        Ok((value, RawJson::from_valid(&self.source[start..self.offset])))
    }

    /// Returns the error for a value that is not of `expected_type`. A syntax error in the value takes precedence.
    #[cold]
    pub fn build_type_error(&mut self, expected_type: &str) -> Error {
        let syntax_error = self.skip_value().err();
        syntax_error.unwrap_or_else(|| Error::from_schema_violation(format_args!("expected {expected_type}")))
    }

    #[inline]
    fn expect_kind(&mut self, kind: ValueKind, expected_type: &str) -> Result {
        match self.peek_kind() == kind {
            true => Ok(()),
            false => Err(self.build_type_error(expected_type)),
        }
    }

    /// Reads a string literal including its quotes, and returns whether it has escapes.
    #[inline]
    fn read_literal(&mut self) -> Result<(&'a str, bool)> {
        self.expect_kind(ValueKind::String, "a string")?;
        let start = self.offset;
        let end = string::find_end(self.source.as_bytes(), start + 1)?;
        self.offset = end.quote_offset + 1;
        Ok((&self.source[start..self.offset], end.has_escapes))
    }

    /// Reads the members of an array or object, from the opening bracket to `closing_bracket`.
    fn read_members(&mut self, closing_bracket: u8, mut read_member: impl FnMut(&mut Self, usize) -> Result) -> Result {
        if self.depth == MAX_DEPTH {
            let reason = format_args!("nesting deeper than the limit of {MAX_DEPTH}");
            return Err(Error::from_syntax(reason, self.offset));
        }
        self.depth += 1;
        self.offset += 1;
        self.skip_whitespace();
        let mut index = 0;
        while !self.consume_byte(closing_bracket) {
            if index > 0 && !self.consume_byte(b',') {
                return Err(self.build_syntax_error());
            }
            self.skip_whitespace();
            read_member(self, index)?;
            self.skip_whitespace();
            index += 1;
        }
        self.depth -= 1;
        Ok(())
    }

    /// Skips the value at the offset `start` if the callback did not consume it, and otherwise counts it as read.
    #[inline]
    fn finish_value(&mut self, start: usize) -> Result {
        if self.offset == start {
            return self.skip_value();
        }
        self.read_value_count += 1;
        match self.read_value_count {
            ..=MAX_READ_VALUE_COUNT => Ok(()),
            _ => Err(Error::from_schema_violation(format_args!(
                "exceeds the limit of {MAX_READ_VALUE_COUNT} values in a request"
            ))),
        }
    }

    fn skip_value(&mut self) -> Result {
        match self.peek_byte() {
            Some(b'"') => self.read_literal().map(drop),
            Some(b'{') => self.read_object(|_, _| Ok(())),
            Some(b'[') => self.read_array(|_| Ok(())),
            Some(b't') => self.skip_keyword("true"),
            Some(b'f') => self.skip_keyword("false"),
            Some(b'n') => self.skip_keyword("null"),
            _ => self.skip_number(),
        }
    }

    fn skip_keyword(&mut self, keyword: &str) -> Result {
        if !self.source[self.offset..].starts_with(keyword) {
            return Err(self.build_syntax_error());
        }
        self.offset += keyword.len();
        Ok(())
    }

    fn skip_number(&mut self) -> Result {
        self.consume_byte(b'-');
        if !self.consume_byte(b'0') {
            self.skip_digits()?;
        }
        if self.consume_byte(b'.') {
            self.skip_digits()?;
        }
        if self.consume_byte(b'e') || self.consume_byte(b'E') {
            let _has_sign = self.consume_byte(b'+') || self.consume_byte(b'-');
            self.skip_digits()?;
        }
        Ok(())
    }

    fn skip_digits(&mut self) -> Result {
        let start = self.offset;
        while let Some(b'0'..=b'9') = self.peek_byte() {
            self.offset += 1;
        }
        match self.offset > start {
            true => Ok(()),
            false => Err(self.build_syntax_error()),
        }
    }

    #[inline]
    fn skip_whitespace(&mut self) {
        while let Some(b' ' | b'\n' | b'\r' | b'\t') = self.peek_byte() {
            self.offset += 1;
        }
    }

    /// Consumes the next byte if it equals `byte`.
    #[inline]
    fn consume_byte(&mut self, byte: u8) -> bool {
        let is_match = self.peek_byte() == Some(byte);
        self.offset += usize::from(is_match);
        is_match
    }

    #[inline]
    fn peek_byte(&self) -> Option<u8> {
        self.source.as_bytes().get(self.offset).copied()
    }

    #[cold]
    fn build_syntax_error(&self) -> Error {
        match self.source[self.offset..].chars().next() {
            Some(character) => Error::from_syntax(format_args!("unexpected {character:?}"), self.offset),
            None => Error::from_syntax("unexpected end", self.offset),
        }
    }
}
