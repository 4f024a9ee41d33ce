//! Indexes a tape's entries by the keys of their normalized requests.

use std::collections::HashMap;
use std::sync::Arc;

use indexmap::IndexMap;
use keyless_config::text::format_excerpt;

use super::dates::is_current;
use super::digest::{self, Digest, PlaceholderNumbering, PlaceholderValue, ValueKind};
use super::hash::chain_hash;
use super::normalizer::Normalizer;
use crate::tape::format::{Entry, LocalTime, Tape};

const MAX_WARNING_COUNT: usize = 10;

/// The digests of a tape's items, and its entries by key.
#[derive(Debug)]
pub struct TapeIndex {
    pub normalizer: Normalizer,
    /// One for each of [`Tape::items`].
    digests: Vec<Arc<Digest>>,
    /// Entry indexes in ascending order.
    pub entries_by_key: IndexMap<u128, Vec<usize>>,
}

impl TapeIndex {
    /// Normalizes the items of `tape` with `normalizer`, and indexes its entries.
    pub fn new(tape: &Tape, normalizer: Normalizer) -> Self {
        let digests = tape.items.iter().map(|item| Arc::new(Digest::new(item, &normalizer))).collect();
        let mut index = Self { normalizer, digests, entries_by_key: IndexMap::new() };
        for (entry_index, entry) in tape.entries.iter().enumerate() {
            index.entries_by_key.entry(index.compute_key(entry)).or_default().push(entry_index);
        }
        index
    }

    /// Returns the digest of the item at `item_index` in [`Tape::items`].
    pub fn get_digest(&self, item_index: u32) -> &Arc<Digest> {
        &self.digests[item_index as usize]
    }

    /// Returns the digests of the request items of `entry`.
    pub fn iter_digests<'a>(&'a self, entry: &'a Entry) -> impl Iterator<Item = &'a Arc<Digest>> + Clone {
        entry.request.iter().map(|&item_index| self.get_digest(item_index))
    }

    /// Returns the placeholder values in the request of `entry`.
    pub fn iter_values<'a>(&'a self, entry: &'a Entry) -> impl Iterator<Item = &'a PlaceholderValue> + Clone {
        self.iter_digests(entry).flat_map(|digest| &digest.values)
    }

    /// Returns the key of `entry` in `entries_by_key`.
    pub fn compute_key(&self, entry: &Entry) -> u128 {
        digest::compute_key(entry.dialect.get_name(), entry.stream, self.iter_digests(entry))
    }

    /// Extends `key` with the dates in `entry` that are data.
    pub fn add_literal_dates(&self, key: u128, entry: &Entry) -> u128 {
        let is_literal = |date: &&PlaceholderValue| match (date.kind, entry.recorded_at) {
            (ValueKind::Date { .. }, Some(recorded_at)) => !is_current(&date.value, recorded_at),
            (ValueKind::Date { is_labelled_current }, None) => !is_labelled_current,
            _ => false,
        };
        self.iter_values(entry).filter(is_literal).fold(key, |key, date| chain_hash(key, date.value.as_bytes()))
    }

    /// Returns the first recorded date of `entry` that does not match its counterpart in `live_values`, with that
    /// counterpart. Different dates match only if the first was current when recorded and the second is current now.
    pub fn find_date_mismatch<'a>(
        &'a self,
        entry: &'a Entry,
        live_values: impl Iterator<Item = &'a PlaceholderValue>,
    ) -> Option<(&'a str, &'a str)> {
        let pairs = self.iter_values(entry).zip(live_values);
        let changed_dates =
            pairs.filter(|(old, new)| matches!(old.kind, ValueKind::Date { .. }) && old.value != new.value);
        // A pair that is labelled as current in one position is accepted in all, since responses repeat it.
        let mut is_labelled_by_pair = IndexMap::<_, bool>::new();
        for (old, new) in changed_dates {
            *is_labelled_by_pair.entry((&*old.value, &*new.value)).or_default() |=
                new.kind == ValueKind::Date { is_labelled_current: true };
        }
        let is_match = |(old, new): (&str, &str), is_labelled: bool| {
            entry.recorded_at.is_none_or(|recorded_at| is_current(old, recorded_at))
                && (is_labelled || is_current(new, LocalTime::now()))
        };
        is_labelled_by_pair.into_iter().find(|&(pair, is_labelled)| !is_match(pair, is_labelled)).map(|(pair, _)| pair)
    }

    /// Returns a warning for each pair of different requests that placeholders make equal.
    pub fn list_warnings(&self, tape: &Tape) -> Vec<String> {
        let mut pairs = Vec::new();
        for entry_indexes in self.entries_by_key.values().filter(|indexes| indexes.len() > 1) {
            let mut distinct_entries = HashMap::<_, IndexMap<_, &Entry>>::new();
            for entry in entry_indexes.iter().map(|&index| &tape.entries[index]) {
                let group = distinct_entries.entry((self.add_literal_dates(0, entry), &entry.provider)).or_default();
                if !group.contains_key(&entry.request) {
                    pairs.extend(group.first().map(|(_, &first)| (first, entry)));
                    group.insert(&entry.request, entry);
                }
            }
        }
        let mut warnings: Vec<_> = pairs
            .iter()
            .take(MAX_WARNING_COUNT)
            .map(|(first, second)| self.format_warning(tape, first, second))
            .collect();
        if pairs.len() > MAX_WARNING_COUNT {
            warnings
                .push(format!("placeholders make {} more pairs of requests equal", pairs.len() - MAX_WARNING_COUNT));
        }
        warnings
    }

    fn format_warning(&self, tape: &Tape, first: &Entry, second: &Entry) -> String {
        let mut values = self.iter_values(first).zip(self.iter_values(second));
        let difference = match values.find(|(left, right)| left.value != right.value) {
            Some((left, right)) => format!("{} against {}", format_excerpt(&left.value), format_excerpt(&right.value)),
            None => {
                let mut items =
                    tape.iter_items(first).zip(tape.iter_items(second)).filter(|(left, right)| left != right);
                let mut numbering = PlaceholderNumbering::default();
                let text =
                    items.next().map(|(item, _)| digest::format_normalized(item, &self.normalizer, &mut numbering));
                format!("the layout of JSON in the {}", text.unwrap_or_default().lines().next().unwrap_or_default())
            }
        };
        format!(
            "placeholders make the requests of `{}` and `{}` equal ({difference}), so they replay in recorded order",
            first.name, second.name
        )
    }
}
