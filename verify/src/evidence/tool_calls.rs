//! Builds `tool_calls` from what the model sent and received. Streams truncate inputs and results, or substitute display text.

use keyless_mock::journal::{CallView, ResultView};
use keyless_mock::{Entry, Outcome};

use super::output::{DecodedOutput, ToolCall};
use super::session::SessionEvidence;

/// Returns the calls of the main agent or, if there is no `stream` to identify it, of every conversation.
///
/// `requests` excludes side requests. `is_error` comes from the first of `stream`, `sessions` and `requests` that has it.
pub fn collect_tool_calls(
    requests: &[&Entry],
    stream: Option<&DecodedOutput>,
    sessions: &[SessionEvidence],
) -> Vec<ToolCall> {
    let requests = stream.map_or_else(|| requests.to_vec(), |stream| select_main_requests(requests, stream));
    let mut unmatched_calls: Vec<_> = stream.iter().flat_map(|stream| &stream.tool_calls).collect();
    let mut calls = Vec::new();
    for (index, request) in requests.iter().enumerate() {
        let later_requests = &requests[index + 1..];
        for call in get_reply_calls(request) {
            let is_complete = request.outcome == Outcome::Completed;
            let is_resent =
                || later_requests.iter().flat_map(|later| get_reply_calls(later)).any(|other| other.id == call.id);
            if !is_complete && is_resent() {
                continue;
            }
            let streamed_index = unmatched_calls.iter().position(|streamed| streamed.id == call.id);
            let streamed_call = streamed_index.map(|index| unmatched_calls.remove(index));
            let result = find_result(request, later_requests, call);
            // A call in a reply that a fault truncated counts only if the harness acted on it.
            if is_complete || streamed_call.is_some() || result.is_some() {
                let session = sessions.iter().find(|session| request.session.as_ref() == Some(&session.id));
                let is_error = (streamed_call.and_then(|streamed| streamed.is_error))
                    .or_else(|| session?.error_flags.get(&call.id).copied())
                    .or_else(|| result?.is_error);
                let result = result.map(|result| result.text.clone());
                calls.push(ToolCall { result, is_error, ..ToolCall::new(&call.id, &call.name, call.input.clone()) });
            }
        }
    }
    // The harness made these calls itself, or replaced the model's ids.
    calls.extend(unmatched_calls.into_iter().map(|call| {
        let result = requests.iter().find_map(|request| iter_results(request, &call.id).next());
        ToolCall { result: result.map(|result| result.text.clone()), ..call.clone() }
    }));
    calls
}

/// Excludes the requests of subagents. Call ids cannot identify them, because each conversation numbers its own.
fn select_main_requests<'a>(requests: &[&'a Entry], stream: &DecodedOutput) -> Vec<&'a Entry> {
    let is_in_session = |request: &&Entry| stream.session.is_some() && request.session == stream.session;
    if requests.iter().any(is_in_session) {
        return requests.iter().copied().filter(is_in_session).collect();
    }
    // With no session header, compaction starts a new conversation, which the stream's calls identify.
    let mut unmatched_calls: Vec<_> = stream.tool_calls.iter().collect();
    let mut conversations: Vec<_> = requests.iter().map(|request| &request.conversation).take(1).collect();
    for request in requests {
        for call in get_reply_calls(request) {
            let is_same = |streamed: &&ToolCall| streamed.id == call.id && streamed.input == call.input;
            if let Some(index) = unmatched_calls.iter().position(is_same) {
                unmatched_calls.remove(index);
                conversations.push(&request.conversation);
            }
        }
    }
    requests.iter().copied().filter(|request| conversations.contains(&&request.conversation)).collect()
}

fn get_reply_calls(request: &Entry) -> &[CallView] {
    request.reply.as_ref().map_or(&[], |reply| &reply.calls)
}

fn iter_results<'a>(request: &'a Entry, call_id: &str) -> impl Iterator<Item = &'a ResultView> {
    request.messages.iter().flat_map(|message| &message.results).filter(move |result| result.id == call_id)
}

/// Returns the first result for `call`, which is in the reply to `request`, that one of `later_requests` carries.
fn find_result<'a>(request: &Entry, later_requests: &[&'a Entry], call: &CallView) -> Option<&'a ResultView> {
    // A tape or a script may reuse an id, so results that were already in the history belong to earlier calls.
    let earlier_count = iter_results(request, &call.id).count();
    let has_call = |later: &Entry| {
        let mut calls = later.messages.iter().flat_map(|message| &message.calls);
        calls.any(|other| other.id == call.id && other.name == call.name && other.input == call.input)
    };
    let is_continuation = |later: &&&Entry| {
        later.conversation == request.conversation || (later.session == request.session && has_call(later))
    };
    later_requests.iter().filter(is_continuation).find_map(|later| iter_results(later, &call.id).nth(earlier_count))
}
