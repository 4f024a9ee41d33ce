//! Request encoding for each dialect, and the location of the text in its responses.

use serde_json::{Value, json};

use crate::conversation::{Conversation, Step, Tool};

const MODEL: &str = "gpt-4o";

/// A provider API format.
#[derive(Clone, Copy, Debug)]
pub enum Dialect {
    Chat,
    Messages,
    Responses,
    Gemini,
}

impl Dialect {
    /// Returns the request path.
    pub fn get_path(self, stream: bool) -> &'static str {
        match (self, stream) {
            (Self::Chat, _) => "/v1/chat/completions",
            (Self::Messages, _) => "/v1/messages",
            (Self::Responses, _) => "/v1/responses",
            (Self::Gemini, false) => "/v1beta/models/gemini-2.5-pro:generateContent",
            (Self::Gemini, true) => "/v1beta/models/gemini-2.5-pro:streamGenerateContent?alt=sse",
        }
    }

    /// Returns the JSON pointer to the text in a stream event if `stream`, and otherwise in a response body.
    pub fn get_text_pointer(self, stream: bool) -> &'static str {
        match (self, stream) {
            (Self::Chat, false) => "/choices/0/message/content",
            (Self::Chat, true) => "/choices/0/delta/content",
            (Self::Messages, false) => "/content/0/text",
            (Self::Messages, true) => "/delta/text",
            (Self::Responses, false) => "/output/0/content/0/text",
            (Self::Responses, true) => "/delta",
            (Self::Gemini, _) => "/candidates/0/content/parts/0/text",
        }
    }

    /// Encodes `conversation` as a request body.
    pub fn encode_body(self, conversation: &Conversation, stream: bool) -> String {
        let Conversation { system, tools, prompt, steps } = conversation;
        let mut history = vec![match self {
            Self::Gemini => json!({"role": "user", "parts": [{"text": prompt}]}),
            _ => json!({"role": "user", "content": prompt}),
        }];
        history.extend(steps.iter().flat_map(|step| self.encode_step(step)));
        let tools =
            Some(tools.iter().map(|tool| self.encode_tool(tool)).collect::<Vec<_>>()).filter(|tools| !tools.is_empty());
        let mut body = match self {
            Self::Chat => {
                history.splice(..0, system.map(|text| json!({"role": "system", "content": text})));
                json!({"model": MODEL, "stream": stream, "messages": history, "tools": tools})
            }
            Self::Messages => json!({
                "model": MODEL, "stream": stream, "max_tokens": 4096,
                "system": system, "messages": history, "tools": tools,
            }),
            Self::Responses => {
                json!({"model": MODEL, "stream": stream, "instructions": system, "input": history, "tools": tools})
            }
            Self::Gemini => json!({
                "systemInstruction": system.map(|text| json!({"parts": [{"text": text}]})),
                "contents": history,
                "tools": tools.map(|tools| json!([{"functionDeclarations": tools}])),
            }),
        };
        body.as_object_mut().expect("every body is a JSON object").retain(|_, value| !value.is_null());
        body.to_string()
    }

    fn encode_tool(self, Tool { name, description, schema }: &Tool) -> Value {
        match self {
            Self::Chat => {
                json!({"type": "function", "function": {"name": name, "description": description, "parameters": schema}})
            }
            Self::Messages => json!({"name": name, "description": description, "input_schema": schema}),
            Self::Responses => {
                json!({"type": "function", "name": name, "description": description, "parameters": schema})
            }
            Self::Gemini => json!({"name": name, "description": description, "parametersJsonSchema": schema}),
        }
    }

    fn encode_step(self, Step { text, id, tool, arguments, result }: &Step) -> Vec<Value> {
        match self {
            Self::Chat => {
                let function = json!({"name": tool, "arguments": arguments.to_string()});
                let call = json!({"id": id, "type": "function", "function": function});
                vec![
                    json!({"role": "assistant", "content": text, "tool_calls": [call]}),
                    json!({"role": "tool", "tool_call_id": id, "content": result}),
                ]
            }
            Self::Messages => {
                let call = json!({"type": "tool_use", "id": id, "name": tool, "input": arguments});
                vec![
                    json!({"role": "assistant", "content": [{"type": "text", "text": text}, call]}),
                    json!({"role": "user", "content": [{"type": "tool_result", "tool_use_id": id, "content": result}]}),
                ]
            }
            Self::Responses => vec![
                json!({"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": text}]}),
                json!({"type": "function_call", "call_id": id, "name": tool, "arguments": arguments.to_string()}),
                json!({"type": "function_call_output", "call_id": id, "output": result}),
            ],
            Self::Gemini => {
                let call = json!({"functionCall": {"id": id, "name": tool, "args": arguments}});
                let response = json!({"functionResponse": {"id": id, "name": tool, "response": {"output": result}}});
                vec![
                    json!({"role": "model", "parts": [{"text": text}, call]}),
                    json!({"role": "user", "parts": [response]}),
                ]
            }
        }
    }
}
