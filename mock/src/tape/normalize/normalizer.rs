//! Finds the volatile values in a text.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use super::patterns::{BUILT_IN_PATTERNS, Pattern, TextSource};
use super::secrets;
use crate::tape::format::{Matching, PlaceholderKind, UserPattern, Values};

/// One form in which a named value is written.
#[derive(Clone, Debug)]
struct ValueVariant {
    name: String,
    is_dashed: bool,
    text: String,
}

/// A volatile value in a text.
#[derive(Clone, Debug)]
pub struct PlaceholderMatch {
    pub range: Range<usize>,
    pub label: Arc<str>,
    pub is_numbered: bool,
    pub is_date: bool,
}

/// Finds volatile values in either the recorded or the live requests.
#[derive(Clone, Debug)]
pub struct Normalizer {
    /// Each label and text, in order of precedence.
    variants: Vec<(Arc<str>, String)>,
    patterns: Vec<Pattern>,
}

impl Normalizer {
    /// `value_sets` lists this side's values first, then the other side's: a prompt can say `/tmp` on every machine,
    /// although that is the temporary directory on only one.
    pub fn new(value_sets: &[&Values], matchings: &[&Matching]) -> Self {
        let format_label = |variant: &ValueVariant| {
            let name = find_canonical_name(&variant.name, value_sets);
            if variant.is_dashed { format!("{name}-dashed").into() } else { name.into() }
        };
        let variants = value_sets.iter().flat_map(|values| list_variants(values));
        let variants = variants.map(|variant| (format_label(&variant), variant.text)).collect();
        let user_patterns =
            matchings.iter().flat_map(|matching| &matching.patterns).map(|UserPattern(named, regex)| Pattern {
                kind: None,
                label: named.name.as_str().into(),
                regex: regex.clone(),
                is_numbered: true,
            });
        let secret_pattern =
            Pattern { kind: None, label: "secret".into(), regex: secrets::PLACEHOLDER.clone(), is_numbered: false };
        let is_exact = |kind| matchings.iter().any(|matching| matching.exact.contains(&kind));
        let built_in = BUILT_IN_PATTERNS.iter().filter(|pattern| !pattern.kind.is_some_and(is_exact)).cloned();
        Self { variants, patterns: user_patterns.chain([secret_pattern]).chain(built_in).collect() }
    }

    /// Whether a pattern matches across the quotes of the JSON text `result`, as `"took":([0-9]+)` does.
    pub fn matches_json_syntax(&self, result: &str) -> bool {
        let is_applicable =
            |pattern: &&Pattern| pattern.kind != Some(PlaceholderKind::Machine) && pattern.regex.as_str().contains('"');
        let mut patterns = self.patterns.iter().filter(is_applicable);
        patterns.any(|pattern| pattern.regex.find_iter(result).any(|value| value.as_str().contains('"')))
    }

    /// Returns the matches in order, without overlaps. Of two with the same start, the longer one is kept.
    pub fn find_placeholders(&self, text: &str, source: TextSource) -> Vec<PlaceholderMatch> {
        let mut matches = Vec::new();
        for (label, variant) in &self.variants {
            let ranges = text.match_indices(variant).map(|(start, _)| start..start + variant.len());
            let to_match = |range| PlaceholderMatch { range, label: label.clone(), is_numbered: false, is_date: false };
            matches.extend(ranges.filter(|range| is_at_boundary(text, range)).map(to_match));
        }
        for pattern in &self.patterns {
            let (is_numbered, is_date) = (pattern.is_numbered, pattern.kind == Some(PlaceholderKind::Date));
            let to_match = |range| PlaceholderMatch { range, label: pattern.label.clone(), is_numbered, is_date };
            matches.extend(pattern.find_values(text, source).into_iter().map(to_match));
        }
        matches.sort_by_key(|value| (value.range.start, std::cmp::Reverse(value.range.end)));
        let mut end = 0;
        matches.retain(|value| {
            let is_disjoint = value.range.start >= end;
            end = if is_disjoint { value.range.end } else { end };
            is_disjoint
        });
        matches
    }
}

/// Maps each variant of a recorded value to the same variant of the live value.
pub fn map_recorded_to_live(recorded: &[&Values], live: &Values) -> BTreeMap<String, String> {
    let mut live_by_recorded = BTreeMap::new();
    for old in recorded.iter().flat_map(|values| list_variants(values)) {
        if let Some(new) = list_variants(live).find(|new| (&new.name, new.is_dashed) == (&old.name, old.is_dashed)) {
            live_by_recorded.entry(old.text).or_insert(new.text);
        }
    }
    live_by_recorded
}

fn list_variants(values: &Values) -> impl Iterator<Item = ValueVariant> {
    values.iter().flat_map(|(name, value)| {
        let text = value.trim_end_matches('/');
        let is_nested_path = text.starts_with('/') && text[1..].contains('/');
        // Claude Code names a project's directory in this form.
        let dashed =
            is_nested_path.then(|| (true, text.replace(|character: char| !character.is_ascii_alphanumeric(), "-")));
        let variants = (!text.is_empty()).then(|| (false, text.to_owned())).into_iter().chain(dashed);
        variants.map(|(is_dashed, text)| ValueVariant { name: name.clone(), is_dashed, text })
    })
}

/// Names with equal values in any set, such as `cwd` and `home`, are indistinguishable and share the smallest name.
fn find_canonical_name<'v>(name: &'v str, value_sets: &[&'v Values]) -> &'v str {
    let aliases = value_sets.iter().flat_map(|&values| {
        let expected = values.get(name).map(|value| value.trim_end_matches('/'));
        values
            .iter()
            .filter(move |(_, value)| Some(value.trim_end_matches('/')) == expected)
            .map(|(alias, _)| alias.as_str())
    });
    aliases.min().filter(|&first| first != name).map_or(name, |first| find_canonical_name(first, value_sets))
}

/// False for `/tmp` in `/var/tmp`, `./tmp`, `/tmp2` and `/tmp.old`.
fn is_at_boundary(text: &str, range: &Range<usize>) -> bool {
    let (prefix, suffix) = (&text[..range.start], &text[range.end..]);
    let is_path = text[range.start..].starts_with('/');
    let is_name_character = |character: char| character.is_alphanumeric() || (is_path && "_-".contains(character));
    let follows_escape = [r"\n", r"\t"].iter().any(|escape| prefix.ends_with(escape));
    let is_at_start =
        follows_escape || !prefix.ends_with(|last| is_name_character(last) || (is_path && ".~".contains(last)));
    is_at_start && !suffix.strip_prefix('.').filter(|_| is_path).unwrap_or(suffix).starts_with(is_name_character)
}
