//! The embeddings endpoint.

use base64::prelude::{BASE64_STANDARD, Engine};

use crate::dialect::RequestHead;
use crate::dialect::embedding::{self, compute_embedding};
use crate::json::{Error, Quoted, Reader, Result, ValueKind, json_bytes, write_comma_separated, write_json};
use crate::model::{HttpError, LazyString, count_tokens};

/// Returns one embedding for each input in `body`.
pub fn handle_embeddings(_: &RequestHead, body: &str) -> std::result::Result<Vec<u8>, HttpError> {
    let (mut model, mut inputs, mut dimensions, mut is_base64) = (None, None, None, false);
    Reader::parse_document(body, |reader| {
        reader.read_object(|reader, key| {
            match key {
                "model" => model = Some(reader.read_str()?),
                "input" => inputs = Some(read_inputs(reader)?),
                "dimensions" => dimensions = Some(embedding::read_dimensions(reader)?),
                "encoding_format" => {
                    is_base64 = match &*reader.read_str()? {
                        "float" => false,
                        "base64" => true,
                        _ => return Err(Error::from_schema_violation("expected 'float' or 'base64'")),
                    }
                }
                _ => {}
            }
            Ok(())
        })
    })?;
    let model = model.ok_or_else(|| Error::from_missing_field("model"))?;
    let inputs = inputs.ok_or_else(|| Error::from_missing_field("input"))?;
    let dimensions = dimensions.unwrap_or(if model.ends_with("-large") { 3072 } else { 1536 });
    let token_count: u64 = inputs.iter().map(|input| count_tokens(input.as_raw())).sum();

    let mut body = json_bytes!(r#"{"object":"list","model":"#, Quoted(&model), r#","data":["#);
    write_comma_separated(&mut body, inputs.iter().enumerate(), |output, (index, input)| {
        let vector = compute_embedding(&input.unescape(), dimensions);
        write_json!(output, r#"{"object":"embedding","index":"#, index, r#","embedding":"#);
        if is_base64 {
            let bytes: Vec<u8> = vector.iter().flat_map(|component| component.to_le_bytes()).collect();
            write_json!(output, Quoted(&BASE64_STANDARD.encode(bytes)), "}");
        } else {
            write_json!(output, vector, "}");
        }
    });
    write_json!(&mut body, r#"],"usage":{"prompt_tokens":"#, token_count, r#","total_tokens":"#, token_count, "}}");
    Ok(body)
}

/// Reads a string, an array of token ids, or an array of either.
fn read_inputs<'a>(reader: &mut Reader<'a>) -> Result<Vec<LazyString<'a>>> {
    if reader.peek_kind() != ValueKind::Array {
        return Ok(vec![read_input(reader)?]);
    }
    let (mut inputs, mut token_ids) = (Vec::new(), Vec::new());
    reader.read_array(|reader| match reader.peek_kind() {
        ValueKind::Other => reader.read_u64().map(|token_id| token_ids.push(token_id)),
        _ => read_input(reader).map(|input| inputs.push(input)),
    })?;
    if !token_ids.is_empty() {
        inputs.push(format_token_ids(&token_ids));
    }
    embedding::validate_input_count(inputs.len())?;
    Ok(inputs)
}

fn read_input<'a>(reader: &mut Reader<'a>) -> Result<LazyString<'a>> {
    if reader.peek_kind() == ValueKind::Array {
        return Ok(format_token_ids(&reader.read_list(Reader::read_u64)?));
    }
    match reader.read_lazy_string()? {
        text if text.is_empty() => Err(Error::from_schema_violation("an input cannot be an empty string")),
        text => Ok(text),
    }
}

fn format_token_ids(token_ids: &[u64]) -> LazyString<'static> {
    format!("{token_ids:?}").into()
}
