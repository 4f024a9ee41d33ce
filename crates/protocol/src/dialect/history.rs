//! Pairs tool calls with results, and normalizes message lists, for all dialects.

use std::borrow::Cow;

use indexmap::IndexMap;

use super::validation::ValidationResult;
use crate::model::{Caching, Message, Part, Request, Role};

/// A tool call without a result, or a result without a call. Indexes refer to the checked message list.
pub enum UnpairedPart<'a> {
    Call { message_index: usize, id: &'a str },
    Result { message_index: usize, part_index: usize, id: &'a str },
}

/// Pairs tool calls with results by id, and passes each unpaired part to `report`. A pending call requires its result
/// before the end of `messages`, and before each message for which `is_deadline(previous_role, role)` is true.
/// `previous_role` ignores system messages.
pub fn pair_calls(
    messages: &[Message],
    is_deadline: impl Fn(Role, Role) -> bool,
    report: impl Fn(UnpairedPart) -> ValidationResult,
) -> ValidationResult {
    // Maps a call's id to its message index, or to `None` once it has a result.
    type PendingCalls<'a> = IndexMap<Cow<'a, str>, Option<usize>, foldhash::fast::RandomState>;
    let report_pending_calls = |pending_calls: &mut PendingCalls| -> ValidationResult {
        while let Some((id, call_message_index)) = pending_calls.pop() {
            if let Some(message_index) = call_message_index {
                report(UnpairedPart::Call { message_index, id: &id })?;
            }
        }
        Ok(())
    };
    let mut pending_calls = PendingCalls::default();
    let mut previous_role = Role::User;
    for (message_index, Message { role, parts }) in messages.iter().enumerate() {
        if is_deadline(previous_role, *role) {
            report_pending_calls(&mut pending_calls)?;
        }
        for (part_index, part) in parts.iter().enumerate() {
            match part {
                Part::Call { id, .. } => drop(pending_calls.insert(id.unescape(), Some(message_index))),
                Part::Result { id, .. } => {
                    let id = &*id.unescape();
                    match pending_calls.get_mut(id) {
                        Some(call_message_index) => *call_message_index = None,
                        None => report(UnpairedPart::Result { message_index, part_index, id })?,
                    }
                }
                _ => {}
            }
        }
        if *role != Role::System {
            previous_role = *role;
        }
    }
    report_pending_calls(&mut pending_calls)
}

/// Returns the role of a user message with `parts`: `Tool` if all parts are tool results, and otherwise `User`.
pub fn classify_user_message(parts: &[Part]) -> Role {
    match !parts.is_empty() && parts.iter().all(Part::is_result) {
        true => Role::Tool,
        false => Role::User,
    }
}

/// Moves leading system messages to `request.system`, and merges consecutive assistant messages.
pub fn normalize_messages(request: &mut Request) {
    let original_messages = std::mem::take(&mut request.messages);
    let original_caching = request.caching;
    request.messages.reserve(original_messages.len());
    for (index, mut message) in original_messages.into_iter().enumerate() {
        match (request.messages.last_mut(), message.role) {
            (None, Role::System) => {
                for part in message.parts {
                    if let Part::Text(text) | Part::Media(text) = part {
                        request.system.push(text);
                    }
                }
            }
            (Some(last), Role::Assistant) if last.role == Role::Assistant => {
                last.parts.append(&mut message.parts);
            }
            _ => request.messages.push(message),
        }
        if original_caching == (Caching::Marked { messages: index + 1 }) {
            let messages = request.messages.len();
            request.caching = Caching::Marked { messages };
        }
    }
}
