//! Stores responses and items, and resolves `previous_response_id` and `item_reference`. A response is stored as the
//! JSON array of all items in its conversation.

use std::borrow::Cow;

use bytes::Bytes;
use memchr::memmem;

use super::item::{OutputItem, format_response_id};
use crate::dialect::store::{MAX_STORE_BYTES, ResponseStore};
use crate::json::{Reader, Result, ValueKind, json_bytes, write_comma_separated, write_json};
use crate::model::{HttpError, RawJson, ReplyContext, Request};

/// The field in which [`expand_stored_history`] inserts the previous response's items.
pub const HISTORY_FIELD: &str = "keyless_previous_items";

/// Stores the response and each output item, unless the request disabled storage.
pub fn store_response(request: &Request, context: &ReplyContext, store: &ResponseStore) {
    let Some(inputs) = &request.dialect_options.inputs_to_store else {
        return;
    };
    let mut items: Vec<Cow<[u8]>> = inputs.iter().filter_map(|input| to_item_list(*input)).collect();
    for item in OutputItem::iter_from_reply(request, context) {
        let item_json = json_bytes!(item);
        store.insert(item.id, Bytes::copy_from_slice(&item_json));
        items.push(item_json.into());
    }
    let mut array = Vec::with_capacity(items.iter().map(|item| item.len() + 1).sum::<usize>() + 2);
    array.push(b'[');
    write_comma_separated(&mut array, items, |output, item| output.extend_from_slice(&item));
    array.push(b']');
    store.insert(format_response_id(context), array.into());
}

/// Converts an `input` value to comma-separated items. Returns `None` if it has no items.
fn to_item_list(input: RawJson<'_>) -> Option<Cow<'_, [u8]>> {
    let source = input.as_raw();
    if source.starts_with('"') {
        return Some(json_bytes!(r#"{"role":"user","content":"#, source, "}").into());
    }
    let items = source[1..source.len() - 1].trim();
    (!items.is_empty()).then(|| items.as_bytes().into())
}

/// Returns `body` with the previous response's items added and item references resolved, or `None` if it refers to
/// nothing stored.
pub fn expand_stored_history(body: &str, store: &ResponseStore) -> std::result::Result<Option<String>, HttpError> {
    // Quotes inside a JSON string are escaped, so this search rules out most bodies without parsing.
    let contains = |needle: &str| memmem::find(body.as_bytes(), needle.as_bytes()).is_some();
    if !contains(r#""previous_response_id""#) && !contains(r#""item_reference""#) {
        return Ok(None);
    }
    let (mut previous_id, mut references) = (None, Vec::new());
    Reader::parse_document(body, |reader| {
        reader.read_object(|reader, key| match key {
            "previous_response_id" => reader.read_str().map(|id| previous_id = Some(id)),
            "input" if reader.peek_kind() == ValueKind::Array => reader.read_array(|reader| {
                let (id, source) = reader.read_with_raw(read_referenced_id)?;
                references.extend(id.and_then(|id| store.get(&id)).map(|item| (source, item)));
                Ok(())
            }),
            _ => Ok(()),
        })
    })?;

    if previous_id.is_none() && references.is_empty() {
        return Ok(None);
    }
    let mut expanded_body = json_bytes!("{");
    if let Some(id) = previous_id {
        let items = store.get(&id).filter(|items| items.starts_with(b"[")).ok_or_else(|| {
            HttpError::new_bad_request(format!("Previous response with id '{id:.200}' not found."))
                .with_param("previous_response_id")
                .with_code("previous_response_not_found")
        })?;
        write_json!(&mut expanded_body, "\"", HISTORY_FIELD, "\":", *items, ",");
    }
    let mut copied_offset = body.len() - body.trim_start().len() + "{".len();
    for (source, item) in references {
        let start = source.as_raw().as_ptr().addr() - body.as_ptr().addr();
        write_json!(&mut expanded_body, body[copied_offset..start], *item);
        copied_offset = start + source.as_raw().len();
        if expanded_body.len() > body.len() + MAX_STORE_BYTES {
            return Err(HttpError::new(
                413,
                "the total size of the referenced items exceeds the mock's storage capacity",
            ));
        }
    }
    write_json!(&mut expanded_body, body[copied_offset..]);
    Ok(Some(String::from_utf8(expanded_body).expect("all fragments are UTF-8")))
}

/// Reads an input item, and returns its id if it is an `item_reference`.
fn read_referenced_id<'a>(reader: &mut Reader<'a>) -> Result<Option<Cow<'a, str>>> {
    let (mut id, mut is_reference) = (None, false);
    reader.read_object(|reader, key| match key {
        "type" => reader.read_str().map(|type_name| is_reference = type_name == "item_reference"),
        "id" => reader.read_str().map(|value| id = Some(value)),
        _ => Ok(()),
    })?;
    Ok(id.filter(|_| is_reference))
}
