//! Writes JSON by appending literal fragments and escaped values to a buffer.

use super::Reader;
use crate::model::LazyString;

/// Appends each fragment to a `Vec<u8>`. A `&str` is copied verbatim; wrap it in [`Quoted`] to write a JSON string.
macro_rules! write_json {
    ($output:expr, $($fragment:expr),+ $(,)?) => {{
        let output: &mut Vec<u8> = $output;
        $($crate::json::WriteJson::write_json(&$fragment, output);)+
    }};
}
pub(crate) use write_json;

const INFALLIBLE: &str = "writing to a Vec cannot fail";

/// A value that can be appended to JSON output.
pub trait WriteJson {
    /// Appends the value to `output`.
    fn write_json(&self, output: &mut Vec<u8>);
}

impl<T: WriteJson + ?Sized> WriteJson for &T {
    #[inline]
    fn write_json(&self, output: &mut Vec<u8>) {
        (**self).write_json(output);
    }
}

impl WriteJson for str {
    #[inline]
    fn write_json(&self, output: &mut Vec<u8>) {
        output.extend_from_slice(self.as_bytes());
    }
}

impl WriteJson for Vec<u8> {
    #[inline]
    fn write_json(&self, output: &mut Vec<u8>) {
        output.extend_from_slice(self);
    }
}

impl WriteJson for [u8] {
    fn write_json(&self, output: &mut Vec<u8>) {
        output.extend_from_slice(self);
    }
}

impl<T: WriteJson> WriteJson for Option<T> {
    fn write_json(&self, output: &mut Vec<u8>) {
        match self {
            Some(value) => value.write_json(output),
            None => "null".write_json(output),
        }
    }
}

macro_rules! impl_write_json_with_serde {
    ($($value_type:ty),+) => {$(
        impl WriteJson for $value_type {
            #[inline]
            fn write_json(&self, output: &mut Vec<u8>) {
                serde_json::to_writer(output, self).expect(INFALLIBLE);
            }
        }
    )+};
}
impl_write_json_with_serde!(u16, u64, usize, Vec<f32>);

/// Text that is written as a JSON string.
pub struct Quoted<'a>(pub &'a str);

impl WriteJson for Quoted<'_> {
    #[inline]
    fn write_json(&self, output: &mut Vec<u8>) {
        sonic_rs::to_writer(output, self.0).expect(INFALLIBLE);
    }
}

impl WriteJson for LazyString<'_> {
    fn write_json(&self, output: &mut Vec<u8>) {
        Quoted(&self.unescape()).write_json(output);
    }
}

/// A JSON object that is written without line breaks, as an event's payload requires.
#[derive(Clone, Copy)]
pub struct Object<'a>(&'a str);

impl<'a> Object<'a> {
    /// The object with no fields.
    pub const EMPTY: Self = Self("{}");

    /// Returns `None` if `source` is not a valid JSON object.
    pub fn parse(source: &'a str) -> Option<Self> {
        let is_valid = Reader::parse_document(source, |reader| reader.read_object(|_, _| Ok(()))).is_ok();
        is_valid.then_some(Self(source))
    }
}

impl WriteJson for Object<'_> {
    fn write_json(&self, output: &mut Vec<u8>) {
        self.0.split(['\r', '\n']).for_each(|line| line.write_json(output));
    }
}

/// Returns the fragments as a new `Vec<u8>`, formatted as by `write_json!`.
macro_rules! json_bytes {
    ($($fragment:expr),+ $(,)?) => {{
        let mut bytes = Vec::with_capacity(512);
        $crate::json::write_json!(&mut bytes, $($fragment),+);
        bytes
    }};
}
pub(crate) use json_bytes;

/// Returns a value that is written as a JSON string, or as `null` if `text` is `None`.
pub fn quote_or_null(text: Option<&str>) -> Option<Quoted<'_>> {
    text.map(Quoted)
}

/// Writes each of `items` with `write_item`, separated by commas.
pub fn write_comma_separated<T>(
    output: &mut Vec<u8>,
    items: impl IntoIterator<Item = T>,
    mut write_item: impl FnMut(&mut Vec<u8>, T),
) {
    for (index, item) in items.into_iter().enumerate() {
        if index > 0 {
            output.push(b',');
        }
        write_item(output, item);
    }
}
