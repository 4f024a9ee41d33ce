//! The unit in which requests are stored and compared.

use serde::{Deserialize, Serialize};

/// One part of a request. A request is a flat list of these.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum RequestItem {
    Model(String),
    /// A constraint on the form of the response.
    Format(String),
    /// The id of history that the provider has stored.
    Stored(String),
    /// The method and path of a request that is not decoded. Its [`Self::Body`] follows.
    Endpoint(String),
    Body(String),
    System(String),
    Tool {
        name: String,
        description: String,
        /// JSON text.
        parameters: String,
    },
    User(String),
    /// A system message within the history.
    Reminder(String),
    Assistant(String),
    Reasoning(String),
    Call {
        id: String,
        name: String,
        input: String,
    },
    Result {
        id: String,
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        error: bool,
        text: String,
    },
    Media(String),
    /// A body field, header or query parameter that no other item represents.
    Field {
        name: String,
        value: String,
    },
}

impl RequestItem {
    /// Whether the item is part of the conversation history rather than of the request's configuration.
    pub fn is_history(&self) -> bool {
        !matches!(self, Self::Model(_) | Self::Format(_) | Self::System(_) | Self::Tool { .. } | Self::Field { .. })
    }

    /// Whether the model generated the item.
    pub fn is_model_output(&self) -> bool {
        matches!(self, Self::Assistant(_) | Self::Reasoning(_) | Self::Call { .. })
    }

    /// Whether the item is a [`Self::Field`].
    pub fn is_field(&self) -> bool {
        matches!(self, Self::Field { .. })
    }

    /// Returns the item's free text, in which secrets can occur.
    pub fn list_texts_mut(&mut self) -> Vec<&mut String> {
        use RequestItem::*;
        match self {
            Tool { description, parameters, .. } => vec![description, parameters],
            Format(text) | Body(text) | System(text) | User(text) | Reminder(text) | Assistant(text) => vec![text],
            Reasoning(text) | Media(text) | Endpoint(text) => vec![text],
            Call { input: text, .. } | Result { text, .. } | Field { value: text, .. } => vec![text],
            Model(_) | Stored(_) => Vec::new(),
        }
    }
}
