//! The dialect-independent contents of a request.

use serde_json::Value;

/// A prompt with its context and history.
#[derive(Clone, Default)]
pub struct Conversation<'c> {
    pub system: Option<&'c str>,
    pub tools: Vec<Tool<'c>>,
    pub prompt: String,
    pub steps: Vec<Step<'c>>,
}

/// A tool definition.
#[derive(Clone)]
pub struct Tool<'c> {
    pub name: String,
    pub description: &'c str,
    pub schema: Value,
}

/// An assistant message with one tool call, and the result of that call.
#[derive(Clone)]
pub struct Step<'c> {
    pub text: &'c str,
    pub id: String,
    pub tool: String,
    pub arguments: Value,
    pub result: &'c str,
}
