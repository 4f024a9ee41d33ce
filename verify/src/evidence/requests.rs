//! Converts journal entries to evidence.

use keyless_mock::Entry;
use serde_json::{Value, json};

use super::unavailable::MaybeAvailable;

/// The fields that the journal derives by decoding the request's body.
const DECODED_FIELDS: [&str; 3] = ["system", "tools", "messages"];

/// Serializes `entry`. If its body could not be decoded, the decoded fields are unavailable rather than empty.
pub fn serialize_request(entry: &Entry) -> Value {
    let mut request = json!(entry);
    if entry.side.is_none() && entry.model.is_none() {
        let reason = format!("request {} could not be decoded; read its `body`", entry.id);
        let marker = json!(MaybeAvailable::<()>::Unavailable { reason });
        DECODED_FIELDS.iter().for_each(|field| request[field] = marker.clone());
    }
    request
}
