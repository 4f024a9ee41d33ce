//! Detects a harness's auxiliary requests, which do not advance the script.

use keyless_protocol::model::{Format, Request};

use crate::script::Side;

/// The signature of a harness's side request.
pub(crate) struct SideRequest {
    pub kind: Side,
    /// A substring of the system text, or of a router's schema. It contains no character that JSON escapes.
    marker: &'static str,
    /// The reply if no rule matches.
    pub default_reply: &'static str,
}

const TITLE_REPLY: &str = "Mock session";
const SCORE_REPLY: &str = r#"{"complexity_reasoning":"mock","complexity_score":1}"#;
const MODEL_CHOICE_REPLY: &str = r#"{"reasoning":"mock","model_choice":"flash"}"#;

const SIDE_REQUESTS: &[SideRequest] = &[
    // dsh
    SideRequest {
        kind: Side::Title,
        marker: "Create a concise title for an AI coding-assistant session",
        default_reply: TITLE_REPLY,
    },
    // opencode
    SideRequest { kind: Side::Title, marker: "You are a title generator", default_reply: TITLE_REPLY },
    // Gemini CLI, by score and by name
    SideRequest { kind: Side::Router, marker: "complexity_reasoning", default_reply: SCORE_REPLY },
    SideRequest {
        kind: Side::Router,
        marker: "You are a specialized Task Routing AI",
        default_reply: MODEL_CHOICE_REPLY,
    },
];

/// Returns the signature that `request` matches. A request that offers tools is never a side request.
pub(crate) fn detect_side_request(request: &Request) -> Option<&'static SideRequest> {
    if !request.tools.is_empty() {
        return None;
    }
    let schema = match request.format {
        Format::Schema(schema) => schema.as_raw(),
        _ => "",
    };
    SIDE_REQUESTS.iter().find(|side| {
        request.system.iter().any(|text| text.as_raw().contains(side.marker))
            || (side.kind == Side::Router && schema.contains(side.marker))
    })
}
