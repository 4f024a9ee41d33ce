//! Records the relative order of a parent's and a subagent's exchanges. The time at which a subagent finishes
//! determines where its result appears in the parent's history, and replayed responses take no time.

use std::collections::HashSet;
use std::ops::Range;

use aho_corasick::AhoCorasick;
use keyless_protocol::model::StopReason;

use crate::tape::format::{Entry, RequestItem, Tape};

/// A shorter session id can occur in a tool result by chance.
const MIN_SESSION_ID_BYTES: usize = 12;

/// The start and end of an exchange, as sequence numbers of the recorder's events.
#[derive(Clone, Debug)]
pub(super) struct ExchangeInterval {
    pub session: Option<String>,
    pub start: usize,
    pub end: usize,
}

/// Sets the dependencies of the entries of `tape`. `intervals` has one element for each entry.
pub(super) fn add_dependencies(tape: &mut Tape, intervals: &[ExchangeInterval]) {
    for (parent, child) in find_subagent_pairs(tape, intervals) {
        add_request_dependencies(&mut tape.entries, intervals, &child, &parent);
        add_request_dependencies(&mut tape.entries, intervals, &parent, &child);
        for child_index in child {
            let is_in_flight =
                |&index: &usize| (intervals[index].start..intervals[index].end).contains(&intervals[child_index].end);
            if let Some(index) = parent.clone().find(is_in_flight).filter(|_| ends_turn(&tape.entries[child_index])) {
                let name = tape.entries[child_index].name.clone();
                tape.entries[index].dependencies.after_reply.push(name);
            }
        }
    }
}

/// Returns the entries of each parent, from the first whose tool result contains a child's session id, and those of
/// that child. The response that starts a child does not wait for it, although a harness can start it mid-stream.
fn find_subagent_pairs(tape: &Tape, intervals: &[ExchangeInterval]) -> Vec<(Range<usize>, Range<usize>)> {
    let (mut sessions, mut session_ids, mut start) = (Vec::new(), Vec::new(), 0);
    for entries in tape.entries.chunk_by(|left, right| left.get_conversation_name() == right.get_conversation_name()) {
        let session_id = intervals[start].session.as_ref();
        if let Some(id) = session_id.filter(|id| id.len() >= MIN_SESSION_ID_BYTES && entries[0].side.is_none()) {
            sessions.push(start..start + entries.len());
            session_ids.push(id);
        }
        start += entries.len();
    }
    let finder = AhoCorasick::new(session_ids).expect("session ids are far smaller than the automaton's limits");
    let mut pairs = Vec::new();
    for parent in &sessions {
        let (mut seen_items, mut children) = (HashSet::new(), HashSet::new());
        for index in parent.clone() {
            for &item in tape.entries[index].request.iter().filter(|&&item| seen_items.insert(item)) {
                let RequestItem::Result { text, .. } = &tape.items[item as usize] else { continue };
                for child in finder.find_iter(text).map(|id| &sessions[id.pattern()]) {
                    // A child's tool result can contain its parent's id too.
                    if intervals[parent.start].start < intervals[child.start].start && children.insert(child) {
                        pairs.push((index..parent.end, child.clone()));
                    }
                }
            }
        }
    }
    pairs
}

/// Makes each entry in `dependents` wait for the last request in `others` that arrived before its response ended.
fn add_request_dependencies(
    entries: &mut [Entry],
    intervals: &[ExchangeInterval],
    dependents: &Range<usize>,
    others: &Range<usize>,
) {
    let mut awaited_count = 0;
    for index in dependents.clone() {
        let arrived_count = intervals[others.clone()].partition_point(|interval| interval.start < intervals[index].end);
        if arrived_count > awaited_count {
            awaited_count = arrived_count;
            let name = entries[others.start + arrived_count - 1].name.clone();
            entries[index].dependencies.after_request.push(name);
        }
    }
}

fn ends_turn(entry: &Entry) -> bool {
    entry.response.body.decode(entry.dialect).is_ok_and(|decoded| decoded.reply.stop != StopReason::ToolCalls)
}
