//! "Did you mean" suggestions for unknown names.

/// Only this many characters of a name are compared, which bounds the cost of the edit distance.
const MAX_COMPARED_CHARS: usize = 100;
const MIN_EDIT_SIMILARITY: f64 = 0.6;
const MIN_JARO_WINKLER_SIMILARITY: f64 = 0.85;

/// Returns the candidate that `name` most likely misspells, if any is similar enough.
pub fn find_closest_match<'a>(name: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let name: String = name.chars().take(MAX_COMPARED_CHARS).flat_map(char::to_lowercase).collect();
    let compute_score = |candidate: &'a str| {
        let lowercase = candidate.to_lowercase();
        let edit_similarity = strsim::normalized_damerau_levenshtein(&name, &lowercase);
        let jaro_winkler = strsim::jaro_winkler(&name, &lowercase);
        let is_similar = edit_similarity >= MIN_EDIT_SIMILARITY || jaro_winkler >= MIN_JARO_WINKLER_SIMILARITY;
        is_similar.then_some((edit_similarity + jaro_winkler, candidate))
    };
    let scores = candidates.into_iter().filter_map(compute_score);
    scores.max_by(|left, right| left.0.total_cmp(&right.0)).map(|(_, candidate)| candidate)
}

/// Returns a "did you mean" question that names the candidate closest to `name`, if any is similar enough.
pub fn suggest_closest_match<'a>(name: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<String> {
    find_closest_match(name, candidates).map(|closest| format!("did you mean `{closest}`?"))
}

/// Returns a hint to append to an error about the unknown `name`: the closest candidate, or else all of them.
pub fn suggest_alternatives<'a>(name: &str, candidates: impl IntoIterator<Item = &'a str>) -> String {
    let candidates = Vec::from_iter(candidates);
    if candidates.is_empty() {
        return "none is defined".to_owned();
    }
    suggest_closest_match(name, candidates.iter().copied())
        .unwrap_or_else(|| format!("expected one of: {}", candidates.join(", ")))
}

/// Formats the error for a `name` that is not among `candidates`. `kind` is a noun such as "key".
pub fn format_unknown_name(kind: &str, name: &str, candidates: &[&str]) -> String {
    format!("unknown {kind} `{name}`; {}", suggest_alternatives(name, candidates.iter().copied()))
}
