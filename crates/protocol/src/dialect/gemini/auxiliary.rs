//! The model and embedding endpoints.

use super::decode_request;
use crate::dialect::RequestHead;
use crate::dialect::embedding::{self, compute_embedding};
use crate::dialect::interface::LISTED_MODEL;
use crate::json::{self, Error, Quoted, Reader, json_bytes, write_comma_separated, write_json};
use crate::model::HttpError;

const DEFAULT_DIMENSION_COUNT: usize = 3072;

/// Returns the model in the path, or the list of models.
pub fn handle_models(head: &RequestHead, _: &str) -> Result<Vec<u8>, HttpError> {
    let encode_model = |id: &str| {
        let methods = r#","supportedGenerationMethods":["generateContent","countTokens","embedContent"]}"#;
        json_bytes!(r#"{"name":"#, Quoted(&format!("models/{id}")), r#","displayName":"#, Quoted(id), methods)
    };
    Ok(match head.get_path_model() {
        Some(id) => encode_model(id),
        None => json_bytes!(r#"{"models":["#, encode_model(LISTED_MODEL), "]}"),
    })
}

/// Returns the embedding of the content in `body`.
pub fn handle_embed_content(_: &RequestHead, body: &str) -> Result<Vec<u8>, HttpError> {
    let (text, dimensions) = Reader::parse_document(body, read_input)?;
    Ok(json_bytes!(r#"{"embedding":{"values":"#, compute_embedding(&text, dimensions), "}}"))
}

/// Returns one embedding for each request in `body`.
pub fn handle_batch_embed_contents(_: &RequestHead, body: &str) -> Result<Vec<u8>, HttpError> {
    let inputs =
        Reader::parse_document(body, |reader| reader.read_field("requests", |reader| reader.read_list(read_input)))?;
    let inputs = inputs.unwrap_or_default();
    embedding::validate_input_count(inputs.len()).map_err(|error| error.prepend_field("requests"))?;
    let mut body = json_bytes!(r#"{"embeddings":["#);
    write_comma_separated(&mut body, inputs, |output, (text, dimensions)| {
        write_json!(output, r#"{"values":"#, compute_embedding(&text, dimensions), "}");
    });
    write_json!(&mut body, "]}");
    Ok(body)
}

fn read_input(reader: &mut Reader) -> json::Result<(String, usize)> {
    let (mut text, mut dimensions) = (None, DEFAULT_DIMENSION_COUNT);
    reader.read_object(|reader, key| {
        match key {
            "content" => text = Some(decode_request::read_texts(reader)?.iter().map(|text| text.unescape()).collect()),
            "outputDimensionality" | "output_dimensionality" => dimensions = embedding::read_dimensions(reader)?,
            _ => {}
        }
        Ok(())
    })?;
    Ok((text.ok_or_else(|| Error::from_missing_field("content"))?, dimensions))
}
