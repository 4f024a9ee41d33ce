//! Token count estimates at four bytes per token, the approximation that providers document.

use super::{Message, Part, Request, Tool};

const BYTES_PER_TOKEN: usize = 4;
const MESSAGE_OVERHEAD_TOKENS: u64 = 3;
const TOKENS_PER_MEDIA_PART: u64 = 85;

/// Returns the estimated token count of `text`.
pub fn count_tokens(text: &str) -> u64 {
    text.len().div_ceil(BYTES_PER_TOKEN) as u64
}

/// Returns the longest prefix of `text` that has at most `max_tokens` tokens.
pub fn truncate_to_tokens(text: &str, max_tokens: u64) -> &str {
    &text[..text.floor_char_boundary((max_tokens as usize).saturating_mul(BYTES_PER_TOKEN))]
}

impl Request<'_> {
    /// Returns the token count of the tools, the system prompt and the messages.
    pub fn count_tokens(&self) -> u64 {
        self.count_tool_tokens()
            + self.count_system_tokens()
            + self.messages.iter().map(Message::count_tokens).sum::<u64>()
    }

    /// Returns the token count of the tool definitions.
    pub fn count_tool_tokens(&self) -> u64 {
        self.tools.iter().map(Tool::count_tokens).sum()
    }

    /// Returns the token count of the system prompt.
    pub fn count_system_tokens(&self) -> u64 {
        self.system.iter().map(|text| count_tokens(text.as_raw())).sum()
    }
}

impl Tool<'_> {
    fn count_tokens(&self) -> u64 {
        let parameters = self.parameters.map_or(0, |schema| count_tokens(schema.as_raw()));
        count_tokens(self.name.as_raw()) + count_tokens(self.description.as_raw()) + parameters
    }
}

impl Message<'_> {
    /// Returns the token count of the parts, plus a fixed overhead.
    pub fn count_tokens(&self) -> u64 {
        let parts = self.parts.iter().map(|part| match part {
            Part::Text(text) | Part::Reasoning(text) => count_tokens(text.as_raw()),
            Part::Call { name, input, .. } => count_tokens(name.as_raw()) + count_tokens(input.as_raw()),
            Part::Result { content, .. } => content.iter().map(|text| count_tokens(text.as_raw())).sum(),
            Part::Media(_) => TOKENS_PER_MEDIA_PART,
        });
        MESSAGE_OVERHEAD_TOKENS + parts.sum::<u64>()
    }
}
