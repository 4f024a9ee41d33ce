//! Finds the entry that is most similar to a request that missed.

use std::collections::{HashMap, HashSet};

use super::miss::Comparison;
use crate::tape::format::{Entry, RequestItem};

/// The cost of an item that only one side has. Similar text reduces it for the first such item.
const ITEM_COST: usize = 1000;
const MAX_COMPARED_CHARS: usize = 20_000;

type Trigrams = HashSet<[char; 3]>;

/// Returns the entry of the request's dialect and side kind with the most similar history. Ties are resolved by the
/// other items, then in favour of an unused entry.
pub(super) fn find_nearest_entry<'t>(comparison: &Comparison<'t>, is_used: &[bool]) -> Option<&'t Entry> {
    let Comparison { tape, index, request, items, digests } = *comparison;
    let live_hashes: HashSet<_> = digests.iter().map(|digest| digest.hash).collect();
    let mut similarity_cache = HashMap::new();
    let mut live_trigrams = HashMap::new();
    let mut compute_distance = |entry: &Entry, is_history: bool| {
        let recorded_hashes: HashSet<_> = index.iter_digests(entry).map(|digest| digest.hash).collect();
        let is_compared =
            |item: &RequestItem| item.is_history() == is_history && !(entry.is_format_1 && item.is_field());
        let is_only_recorded = |&&item: &&u32| {
            is_compared(&tape.items[item as usize]) && !live_hashes.contains(&index.get_digest(item).hash)
        };
        let only_recorded: Vec<_> = entry.request.iter().filter(is_only_recorded).collect();
        let only_live: Vec<_> = (0..items.len())
            .filter(|&item| is_compared(&items[item]) && !recorded_hashes.contains(&digests[item].hash))
            .collect();
        let similarity = only_recorded.first().zip(only_live.first()).map_or(0, |(&&recorded, &live)| {
            *similarity_cache.entry((recorded, live)).or_insert_with(|| {
                let live_trigrams = live_trigrams.entry(live).or_insert_with(|| collect_trigrams(&items[live]));
                compute_similarity(&collect_trigrams(&tape.items[recorded as usize]), live_trigrams)
            })
        });
        let length_difference = tape
            .iter_items(entry)
            .filter(|item| is_compared(item))
            .count()
            .abs_diff(items.iter().filter(|item| is_compared(item)).count());
        (only_recorded.len().max(only_live.len()) * ITEM_COST - similarity, length_difference)
    };
    let is_same_kind =
        |entry: &Entry| entry.dialect.get_name() == request.dialect.get_name() && entry.side.as_deref() == request.side;
    let entries = tape.entries.iter().zip(is_used).filter(|(entry, _)| is_same_kind(entry));
    let get_rank = |&(entry, &is_used): &(&Entry, &bool)| {
        (compute_distance(entry, true), compute_distance(entry, false), entry.stream != request.stream, is_used)
    };
    entries.min_by_key(get_rank).map(|(entry, _)| entry)
}

fn collect_trigrams(item: &RequestItem) -> Trigrams {
    let mut item = item.clone();
    let characters: Vec<_> =
        item.list_texts_mut().iter().flat_map(|text| text.chars()).take(MAX_COMPARED_CHARS).collect();
    characters.array_windows().copied().collect()
}

/// Returns the Dice coefficient, scaled to less than [`ITEM_COST`].
fn compute_similarity(left: &Trigrams, right: &Trigrams) -> usize {
    2 * left.intersection(right).count() * ITEM_COST / (left.len() + right.len() + 1)
}
