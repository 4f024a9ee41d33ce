//! Accessors for a request's message history, used by script rules and templates.

use std::borrow::Cow;

use super::{LazyString, Message, Part, Request, Role};

impl<'a> Message<'a> {
    /// Iterates over the text parts, excluding reasoning, tool calls and tool results.
    pub fn iter_texts(&self) -> impl DoubleEndedIterator<Item = &LazyString<'a>> {
        self.parts.iter().filter_map(|part| match part {
            Part::Text(text) => Some(text),
            _ => None,
        })
    }

    /// Iterates over the content of each tool result.
    pub fn iter_results(&self) -> impl DoubleEndedIterator<Item = &[LazyString<'a>]> {
        self.parts.iter().filter_map(|part| match part {
            Part::Result { content, .. } => Some(content.as_slice()),
            _ => None,
        })
    }
}

impl<'a> Request<'a> {
    /// Returns the number of assistant messages.
    pub fn count_replies(&self) -> usize {
        self.messages.iter().filter(|message| message.role == Role::Assistant).count()
    }

    /// Iterates over the user's texts, newest first, each with the number of assistant messages after it.
    pub fn iter_user_texts(&self) -> impl Iterator<Item = (usize, &LazyString<'a>)> {
        let messages = self.messages.iter().rev().scan(0, |reply_count, message| {
            *reply_count += usize::from(message.role == Role::Assistant);
            Some((*reply_count, message))
        });
        messages
            .filter(|(_, message)| message.role == Role::User)
            .flat_map(|(reply_count, message)| message.iter_texts().rev().map(move |text| (reply_count, text)))
    }

    /// Iterates over the system prompt, then the texts of the system messages in the history.
    pub fn iter_system_texts(&self) -> impl Iterator<Item = &LazyString<'a>> {
        let system_messages = self.messages.iter().filter(|message| message.role == Role::System);
        self.system.iter().chain(system_messages.flat_map(Message::iter_texts))
    }

    /// Iterates over the tool results after the last assistant message.
    pub fn iter_pending_results(&self) -> impl Iterator<Item = &[LazyString<'a>]> {
        (self.messages.iter().rev())
            .take_while(|message| message.role != Role::Assistant)
            .flat_map(Message::iter_results)
    }

    /// Returns the text of the last user message that has a text part.
    pub fn get_last_prompt(&self) -> Cow<'_, str> {
        (self.messages.iter().rev())
            .find(|message| message.role == Role::User && message.iter_texts().next().is_some())
            .map(|message| join_texts(message.iter_texts()))
            .unwrap_or_default()
    }
}

/// Joins `texts` with newlines.
pub fn join_texts<'t, 'a: 't>(texts: impl IntoIterator<Item = &'t LazyString<'a>>) -> Cow<'t, str> {
    let texts = texts.into_iter().map(LazyString::unescape);
    texts.reduce(|prefix, text| Cow::Owned(prefix.into_owned() + "\n" + &text)).unwrap_or_default()
}
