//! Merges newly recorded conversations into the stored tape.

use std::collections::{HashMap, HashSet};

use indexmap::IndexSet;

use super::entries::arrange_entries;
use super::equivalence::are_equivalent;
use crate::tape::format::{Entry, Header, RequestItem, Tape, Values};
use crate::tape::normalize::digest::compute_key;
use crate::tape::normalize::hash::chain_hash;
use crate::tape::normalize::{Normalizer, TapeIndex};

type Conversation = Vec<Entry>;

/// The result of [`merge_tapes`].
pub(super) struct MergeResult {
    pub tape: Tape,
    /// The number of stored conversations that were not recorded again and remain.
    pub kept_count: usize,
    /// Whether `tape` differs from the stored tape in more than volatile values.
    pub is_changed: bool,
    /// One message for each stored conversation that was kept because its new recording ends in an error.
    pub errors: Vec<String>,
}

/// Replaces the conversations of `stored` that `recorded` has too, and keeps the others unless `prunable` has them.
/// If `protects_successes`, a conversation that ends in an error does not replace one that does not.
pub(super) fn merge_tapes(stored: &Tape, recorded: &Tape, prunable: &Tape, protects_successes: bool) -> MergeResult {
    let mut tape = Tape::default();
    let [old, new, prunable_conversations] = [("old", stored), ("new", recorded), ("old", prunable)]
        .map(|(prefix, source)| import_conversations(&mut tape, source, prefix));
    let value_sets = [recorded, stored, prunable].map(|source| source.header.list_values()).concat();
    let index = TapeIndex::new(&tape, Normalizer::new(&value_sets, &[&recorded.header.matching]));
    let hasher = ConversationHasher { tape: &tape, index: &index };

    let names_by_successful_hash: HashMap<_, _> = (old.iter().filter(|entries| !ends_in_error(entries)))
        .map(|entries| (hasher.hash_first_request(entries, entries[0].is_format_1), &entries[0].name))
        .collect();
    let positions = hasher.match_conversations(&old, &new);
    let (mut added, mut errors, mut protected_hashes) = (Vec::new(), Vec::new(), HashSet::new());
    let mut replacements: Vec<Option<Conversation>> = vec![None; old.len()];
    for (entries, position) in new.into_iter().zip(positions) {
        let first_request_hashes = [false, true].map(|is_format_1| hasher.hash_first_request(&entries, is_format_1));
        let is_regression = protects_successes
            && ends_in_error(&entries)
            && position.is_none_or(|position| !ends_in_error(&old[position]));
        if let Some(name) =
            first_request_hashes.iter().find_map(|hash| names_by_successful_hash.get(hash)).filter(|_| is_regression)
        {
            protected_hashes.extend(first_request_hashes);
            if entries[0].side.is_none() {
                let (name, status) = (name.trim_start_matches("old "), entries[entries.len() - 1].response.status);
                errors.push(format!(
                    "the conversation of `{name}` ended in an error (status {status}); its stored recording was kept"
                ));
            }
        } else if let Some(position) = position {
            replacements[position] = Some(entries);
        } else {
            added.push(entries);
        }
    }

    let prunable_identities: HashSet<_> =
        prunable_conversations.iter().map(|entries| hasher.hash_identity(entries, entries[0].is_format_1)).collect();
    let (mut kept_count, mut is_changed) = (0, !added.is_empty());
    // A new conversation precedes a stored one with the same first request, so that it replays first.
    let mut conversations = added;
    for (entries, replacement) in old.iter().zip(replacements) {
        let is_format_1 = entries[0].is_format_1;
        let is_pruned = prunable_identities.contains(&hasher.hash_identity(entries, is_format_1))
            && !protected_hashes.contains(&hasher.hash_first_request(entries, is_format_1));
        match replacement {
            Some(replacement) => {
                is_changed |= !are_equivalent(&index, entries, &replacement);
                conversations.push(replacement);
            }
            None if is_pruned => is_changed = true,
            None => {
                kept_count += 1;
                conversations.push(entries.clone());
            }
        }
    }
    tape.entries = arrange_entries(&tape, &index, conversations);
    tape.header = merge_headers(&stored.header, &recorded.header, kept_count > 0);
    let (before, after) = (&stored.header, &tape.header);
    is_changed |= (&before.stamp, &before.matching) != (&after.stamp, &after.matching)
        || !before.values.keys().eq(after.values.keys());
    MergeResult { tape, kept_count, is_changed, errors }
}

/// Copies the conversations of `source`, with their items interned in `tape` and `prefix` added to entry names.
fn import_conversations(tape: &mut Tape, source: &Tape, prefix: &str) -> Vec<Conversation> {
    let item_indexes: Vec<_> = source.items.iter().map(|item| tape.intern_item(item.clone())).collect();
    let import_entry = |entry: &Entry| {
        let mut entry = entry.clone();
        entry.request.iter_mut().for_each(|item| *item = item_indexes[*item as usize]);
        let dependencies = entry.dependencies.after_request.iter_mut().chain(&mut entry.dependencies.after_reply);
        dependencies.chain([&mut entry.name]).for_each(|name| *name = format!("{prefix} {name}"));
        entry
    };
    source
        .list_conversations()
        .into_iter()
        .map(|range| source.entries[range].iter().map(import_entry).collect())
        .collect()
}

fn ends_in_error(entries: &[Entry]) -> bool {
    entries.last().is_some_and(|last| last.response.is_error(last.dialect))
}

fn merge_headers(stored: &Header, recorded: &Header, has_kept_entries: bool) -> Header {
    let mut header = recorded.clone();
    if has_kept_entries {
        header.stamp.extend(stored.stamp.iter().cloned());
        let remove_current = |values: &Values| -> Values {
            values
                .iter()
                .filter(|&(name, value)| recorded.values.get(name) != Some(value))
                .map(|(name, value)| (name.clone(), value.clone()))
                .collect()
        };
        let earlier_values: IndexSet<_> = stored.list_values().into_iter().map(remove_current).collect();
        header.earlier_values = earlier_values.into_iter().filter(|values| !values.is_empty()).collect();
    }
    header
}

/// Identifies a conversation by what the client sent, since the model's output differs between recordings.
struct ConversationHasher<'a> {
    tape: &'a Tape,
    index: &'a TapeIndex,
}

impl ConversationHasher<'_> {
    /// Returns the index in `old` of the conversation that each of `new` replaces. Among conversations with the same
    /// identity, equal tool results are preferred.
    fn match_conversations(&self, old: &[Conversation], new: &[Conversation]) -> Vec<Option<usize>> {
        let mut unmatched_by_identity = HashMap::<_, Vec<_>>::new();
        for (index, entries) in old.iter().enumerate() {
            unmatched_by_identity.entry(self.hash_identity(entries, entries[0].is_format_1)).or_default().push(index);
        }
        let is_result = |item: &RequestItem| matches!(item, RequestItem::Result { .. });
        let have_equal_results = |old: &Conversation, new: &Conversation| {
            self.iter_last_items(old, is_result).eq(self.iter_last_items(new, is_result))
        };
        // Different results for the same model output come from a different test.
        let diverge_at_model_output = |old: &Conversation, new: &Conversation| {
            let mut pairs = self
                .iter_last_items(old, RequestItem::is_history)
                .zip(self.iter_last_items(new, RequestItem::is_history));
            pairs.find(|(old, new)| old != new).is_none_or(|((_, old), (_, new))| old || new)
        };
        let mut positions = vec![None; new.len()];
        for is_match in [&have_equal_results as &dyn Fn(_, _) -> bool, &diverge_at_model_output] {
            for (entries, position) in new.iter().zip(&mut positions).filter(|(_, position)| position.is_none()) {
                *position = [false, true].into_iter().find_map(|as_format_1| {
                    let unmatched = unmatched_by_identity.get_mut(&self.hash_identity(entries, as_format_1))?;
                    Some(unmatched.remove(unmatched.iter().position(|&index| is_match(&old[index], entries))?))
                });
            }
        }
        positions
    }

    /// Returns the hash of each selected item in the last request, and whether the item is model output.
    fn iter_last_items(
        &self,
        entries: &[Entry],
        is_selected: fn(&RequestItem) -> bool,
    ) -> impl Iterator<Item = (u128, bool)> {
        let items = entries[entries.len() - 1].request.iter().map(|&item| (item, &self.tape.items[item as usize]));
        items
            .filter(move |(_, item)| is_selected(item))
            .map(|(index, item)| (self.index.get_digest(index).hash, item.is_model_output()))
    }

    /// Hashes the first request. With `as_format_1`, only the items that format 1 has are included.
    fn hash_first_request(&self, entries: &[Entry], as_format_1: bool) -> u128 {
        let first = &entries[0];
        let items = first.request.iter().filter(|&&item| !(as_format_1 && self.tape.items[item as usize].is_field()));
        let key = compute_key(first.dialect.get_name(), first.stream, items.map(|&item| self.index.get_digest(item)));
        let provider = if as_format_1 { "format 1" } else { first.provider.as_deref().unwrap_or_default() };
        self.index.add_literal_dates(chain_hash(key, provider.as_bytes()), first)
    }

    /// Hashes the first request and the distinct user texts of the later ones.
    fn hash_identity(&self, entries: &[Entry], as_format_1: bool) -> u128 {
        let items = entries.iter().flat_map(|entry| &entry.request);
        let user_items = items.filter(|&&item| matches!(self.tape.items[item as usize], RequestItem::User(_)));
        let hashes: IndexSet<_> = user_items.map(|&item| self.index.get_digest(item).hash).collect();
        hashes.iter().fold(self.hash_first_request(entries, as_format_1), |identity, hash| {
            chain_hash(identity, &hash.to_le_bytes())
        })
    }
}
