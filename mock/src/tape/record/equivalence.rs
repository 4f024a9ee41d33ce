//! Decides whether a conversation that was recorded again can keep its stored entries.

use keyless_protocol::dialect::DecodedReply;
use keyless_protocol::model::Block;

use crate::tape::format::{Entry, RequestItem};
use crate::tape::normalize::TapeIndex;
use crate::tape::normalize::digest::Digest;

/// Whether `old` and `new` differ only in volatile values, provider ids and delta boundaries.
pub(super) fn are_equivalent(index: &TapeIndex, old: &[Entry], new: &[Entry]) -> bool {
    let summarize = |entry: &Entry| {
        let response = &entry.response;
        let reply = response.body.decode(entry.dialect).map_err(|_| response.body.clone()).map(
            |DecodedReply { reply, usage }| {
                let blocks: Vec<_> =
                    reply.blocks.into_iter().map(|block| summarize_block(block, index, entry)).collect();
                (blocks, reply.stop, usage)
            },
        );
        let key = index.add_literal_dates(index.compute_key(entry), entry);
        (
            key,
            entry.is_format_1,
            entry.provider.clone(),
            response.status,
            response.headers.clone(),
            response.pace.clone(),
            reply,
        )
    };
    old.iter().map(summarize).eq(new.iter().map(summarize))
}

/// Returns the hash of `block`, and each of its volatile values as an index into the request's values if it is there.
fn summarize_block(block: Block, index: &TapeIndex, entry: &Entry) -> (u128, Vec<Result<usize, Box<str>>>) {
    let (item, call_id_count) = match block {
        Block::Text(text) | Block::Refusal(text) => (RequestItem::Assistant(text), 0),
        Block::Reasoning(text) => (RequestItem::Reasoning(text), 0),
        Block::Call(call) => (RequestItem::Call { id: call.id, name: call.name, input: call.arguments }, 1),
    };
    let Digest { hash, values } = Digest::new(&item, &index.normalizer);
    let values = values.into_iter().skip(call_id_count).map(|placeholder| placeholder.value);
    (hash, values.map(|value| index.iter_values(entry).position(|other| other.value == value).ok_or(value)).collect())
}
