//! Names and sorts conversations, so that a tape does not depend on the order in which unrelated requests arrived.

use std::collections::HashMap;

use crate::tape::format::{Entry, RequestItem, Tape};
use crate::tape::normalize::digest::{self, PlaceholderNumbering};
use crate::tape::normalize::{Normalizer, TapeIndex};

const MAX_NAME_WORDS: usize = 4;
const MAX_NAME_CHARS: usize = 24;

/// Returns the entries of `conversations`, sorted and named `TITLE/N`. Conversations with equal first requests keep
/// their order. Dependencies are renamed, or removed if their entry is absent.
pub(super) fn arrange_entries(tape: &Tape, index: &TapeIndex, mut conversations: Vec<Vec<Entry>>) -> Vec<Entry> {
    let build_title = |first: &Entry| {
        let prompt = tape.find_prompt(first).unwrap_or_default();
        first.side.clone().unwrap_or_else(|| build_slug(prompt, &index.normalizer))
    };
    conversations.sort_by_cached_key(|entries| {
        (entries[0].side.is_some(), build_title(&entries[0]), index.compute_key(&entries[0]))
    });
    let (mut count_by_title, mut new_names, mut entries) = (HashMap::new(), HashMap::new(), Vec::new());
    for conversation in conversations {
        let title = build_title(&conversation[0]);
        let count = *count_by_title.entry(title.clone()).and_modify(|count| *count += 1).or_insert(1);
        let title = if count == 1 { title } else { format!("{title}.{count}") };
        for (number, mut entry) in (1..).zip(conversation) {
            let old_name = std::mem::replace(&mut entry.name, format!("{title}/{number}"));
            new_names.insert(old_name, entry.name.clone());
            entries.push(entry);
        }
    }
    for dependencies in entries.iter_mut().map(|entry| &mut entry.dependencies) {
        for names in [&mut dependencies.after_request, &mut dependencies.after_reply] {
            *names = names.iter().filter_map(|name| new_names.get(name).cloned()).collect();
        }
    }
    entries
}

fn build_slug(prompt: &str, normalizer: &Normalizer) -> String {
    let item = RequestItem::User(prompt.to_owned());
    let text = digest::format_normalized(&item, normalizer, &mut PlaceholderNumbering::default());
    let text = text.split_once('\n').unwrap_or_default().1.to_lowercase();
    let words = text.split(|character: char| !character.is_alphanumeric()).filter(|word| !word.is_empty());
    let slug: String = words.take(MAX_NAME_WORDS).collect::<Vec<_>>().join("-").chars().take(MAX_NAME_CHARS).collect();
    if slug.is_empty() { "request".to_owned() } else { slug.trim_end_matches('-').to_owned() }
}
