//! Finds credentials in text and replaces them with `[redacted]` or `[redacted:NAME]`.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::LazyLock;

use aho_corasick::{AhoCorasick, MatchKind};
use axum::http::HeaderMap;
use keyless_protocol::dialect::RequestHead;
use regex::Regex;
use xxhash_rust::xxh3::xxh3_64;

use super::hash::chain_hash;
use super::rewrite::{Edit, apply_edits, escape_json, rewrite_texts};
use crate::redact::{DUMMY_KEY, REDACTED, is_credential_name, iter_header_credentials, iter_query_credentials};
use crate::tape::format::{Body, RequestItem};

/// A shorter value occurs in ordinary text by chance.
pub const MIN_SECRET_BYTES: usize = 8;
const ACCOUNT_HEADER_WORDS: &[&str] = &["organization", "project", "account", "user-id", "workspace-id"];
/// An environment variable contains a secret if its name, in upper case, ends with one of these.
const SECRET_NAME_SUFFIXES: &[&str] =
    &["_KEY", "APIKEY", "_KEY_ID", "TOKEN", "SECRET", "PASSWORD", "PASSWD", "_PASS", "_PAT", "_AUTH", "CREDENTIALS"];
/// A variable whose name contains one of these contains a secret if its value is opaque.
const SECRET_NAME_PARTS: &[&str] = &["API_KEY", "ACCESS_KEY", "PRIVATE_KEY", "TOKEN", "SECRET", "PASSWORD"];
/// OpenAI's errors contain the organization and project ids.
const ACCOUNT_ID_PATTERN: &str = r"(?:org-|proj_)[0-9A-Za-z]{20,}";
const TOKEN_PATTERNS: &[&str] = &[
    // Anthropic, OpenAI, OpenRouter, DeepSeek
    r"sk-(?:ant|proj|svcacct|admin|or)-[0-9A-Za-z_-]{20,}|sk-[0-9A-Za-z]{32,}",
    // Groq, xAI, Perplexity, Cerebras, Hugging Face
    r"(?:gsk_|xai-|pplx-|csk-|hf_)[0-9A-Za-z]{30,}",
    // Google API keys and OAuth tokens
    r"AIza[0-9A-Za-z_-]{35}|ya29\.[0-9A-Za-z_-]{20,}",
    // GitHub, GitLab, npm, PyPI
    r"(?:gh[pousr]_|npm_)[0-9A-Za-z]{30,}|(?:github_pat_|glpat-|pypi-AgE)[0-9A-Za-z_-]{20,}",
    // AWS, Slack, Stripe
    r"(?:AKIA|ASIA)[0-9A-Z]{16}(?-u:\b)|xox[abeprs]-[0-9A-Za-z-]{20,}|[rs]k_(?:live|test)_[0-9A-Za-z]{20,}",
    // JSON Web Tokens
    r"eyJ[0-9A-Za-z_-]{10,}\.eyJ[0-9A-Za-z_-]{10,}\.[0-9A-Za-z_-]{10,}",
    ACCOUNT_ID_PATTERN,
];
const PRIVATE_KEY_PATTERN: &str = r"-----BEGIN [A-Z ]*PRIVATE KEY-----(?s:.)+?-----END [A-Z ]*PRIVATE KEY-----";

/// Matches the replacement of a secret.
pub static PLACEHOLDER: LazyLock<Regex> = LazyLock::new(|| compile_pattern(r"\[redacted(?::[0-9A-Za-z_.-]+)?\]"));
/// A token starts at a word boundary, or after an escape in JSON text.
static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
    compile_pattern(&format!(r"(?:(?-u:\b)|\\[nrt])({})|({PRIVATE_KEY_PATTERN})", TOKEN_PATTERNS.join("|")))
});
static ACCOUNT_ID: LazyLock<Regex> = LazyLock::new(|| compile_pattern(&format!(r"(?-u:\b)({ACCOUNT_ID_PATTERN})")));

fn compile_pattern(pattern: &str) -> Regex {
    Regex::new(pattern).expect("the built-in patterns are valid")
}

/// Whether `value` is unlikely to be ordinary text, unlike `postgres`, `lm-studio` or `acme-corp`.
fn is_opaque(value: &str) -> bool {
    let has_digit = value.contains(|character: char| character.is_ascii_digit());
    let has_inner_capital = value.chars().skip(1).any(char::is_uppercase) && value.contains(char::is_lowercase);
    value.len() >= 16 || (value.len() >= MIN_SECRET_BYTES && (has_digit || has_inner_capital))
}

/// Known secret values.
#[derive(Clone, Debug, Default)]
pub struct Secrets {
    /// Each value that is replaced wherever it occurs, and its replacement.
    replacements: BTreeMap<String, String>,
    /// Variables whose values can be ordinary text, and are replaced only in an assignment such as `NAME=value`.
    word_like_variables: BTreeMap<String, String>,
    /// Account ids from headers.
    account_ids: Vec<String>,
}

impl Secrets {
    /// Returns the secrets in this process's environment.
    pub fn from_environment() -> Self {
        static URL_PASSWORD: LazyLock<Regex> = LazyLock::new(|| compile_pattern(r"://[^/:@\s]*:([^/@\s]+)@"));
        let mut secrets = Self::default();
        let variables =
            std::env::vars_os().filter_map(|(name, value)| name.into_string().ok().zip(value.into_string().ok()));
        for (name, value) in variables.collect::<BTreeMap<_, _>>() {
            let upper_name = name.to_ascii_uppercase();
            let has_suffix = SECRET_NAME_SUFFIXES.iter().any(|suffix| upper_name.ends_with(suffix));
            let has_part = SECRET_NAME_PARTS.iter().any(|part| upper_name.contains(part));
            let is_location = value.starts_with("http") && value.contains("://")
                || (value.starts_with('/') && std::path::Path::new(&value).exists());
            let value = match URL_PASSWORD.captures(&value) {
                Some(groups) if is_opaque(&groups[1]) => groups[1].to_owned(),
                _ if (has_suffix || has_part) && !is_location => value.trim().to_owned(),
                _ => continue,
            };
            let name = name.replace(|character: char| !character.is_ascii_alphanumeric(), "_");
            if is_opaque(&value) {
                secrets.add_replacement(&value, &format!("[redacted:{name}]"));
            } else if has_suffix && !value.is_empty() {
                secrets.word_like_variables.insert(name, value);
            }
        }
        secrets
    }

    fn add_replacement(&mut self, value: &str, replacement: &str) {
        if !self.replacements.contains_key(value) {
            self.replacements.insert(escape_json(value), replacement.to_owned());
            self.replacements.insert(value.to_owned(), replacement.to_owned());
        }
    }

    /// Adds the key that the recorder hides from the client, with the replacement that the client sees.
    pub fn add_hidden_key(&mut self, key: &str) {
        if key.len() >= MIN_SECRET_BYTES {
            self.replacements.insert(key.to_owned(), REDACTED.to_owned());
        }
    }

    /// Adds an API key or a cookie, unless it can be ordinary text.
    fn add_credential(&mut self, value: &str) {
        if is_opaque(value) {
            self.add_replacement(value, REDACTED);
        }
    }

    /// Adds the credentials and account ids of a request or response.
    pub fn add_headers(&mut self, headers: &HeaderMap) {
        iter_all_header_credentials(headers).for_each(|credential| self.add_credential(credential));
        let account_headers =
            headers.iter().filter(|(name, _)| ACCOUNT_HEADER_WORDS.iter().any(|word| name.as_str().contains(word)));
        for id in account_headers.filter_map(|(_, value)| value.to_str().ok()) {
            // A name such as `acme-corp-2024` has no long run of letters and digits.
            let is_generated = id.split(['-', '_']).any(|part| part.len() >= 12 && is_opaque(part));
            if is_generated && !self.account_ids.iter().any(|known_id| known_id == id) {
                self.account_ids.push(id.to_owned());
            }
        }
    }

    /// Adds the credentials in a request's headers and query.
    pub fn add_request(&mut self, head: &RequestHead) {
        self.add_headers(head.headers);
        iter_query_credentials(head.query).for_each(|(_, credential)| self.add_credential(&credential));
    }

    /// Adds the credentials of a replaying client, including a dummy key that can be ordinary text.
    pub fn add_replay_credentials(&mut self, head: &RequestHead) {
        let header_credentials = iter_all_header_credentials(head.headers).chain([DUMMY_KEY]).map(Cow::from);
        for credential in header_credentials.chain(iter_query_credentials(head.query).map(|(_, decoded)| decoded)) {
            if credential.len() >= MIN_SECRET_BYTES {
                self.add_replacement(&credential, REDACTED);
            }
        }
    }

    /// Returns a hash of the values that are replaced.
    pub fn compute_hash(&self) -> u128 {
        self.replacements.keys().fold(1, |hash, secret| chain_hash(hash, secret.as_bytes()))
    }

    /// Returns a redactor for the secrets that have been added.
    pub fn build_redactor(&self) -> Redactor {
        let assignments = self.word_like_variables.iter().map(|(name, value)| {
            let pattern = format!(r#"{name}[\\"']*\s*[=:]\s*[\\"']*({})(?:$|[^0-9A-Za-z_-])"#, regex::escape(value));
            (compile_pattern(&pattern), format!("[redacted:{name}]"))
        });
        Redactor {
            values: build_automaton(self.replacements.keys()),
            replacements: self.replacements.values().cloned().collect(),
            assignments: assignments.collect(),
        }
    }

    /// Returns the redactor for the responses to `items`. It also replaces the tokens in `items`, and the account ids
    /// that are not in `items`: an id that the client itself sent as text is data.
    pub fn build_response_redactor(&self, items: &mut [RequestItem]) -> Redactor {
        let (mut secrets, redactor) = (self.clone(), self.build_redactor());
        for text in items.iter_mut().flat_map(RequestItem::list_texts_mut) {
            secrets.account_ids.retain(|id| !text.contains(id));
            for (range, replacement) in redactor.find_secrets(text, &TOKEN) {
                if is_opaque(&text[range.clone()]) {
                    secrets.add_replacement(&text[range], &replacement);
                }
            }
        }
        secrets.account_ids.clone().iter().for_each(|id| secrets.add_replacement(id, REDACTED));
        secrets.build_redactor()
    }

    /// Returns the names of the secret variables whose word-like values occur in `text`.
    pub fn list_exposed_variables(&self, text: &str) -> Vec<&str> {
        let is_exposed = |(name, value): &(&String, &String)| {
            !name.ends_with("KEY") && value.len() >= MIN_SECRET_BYTES && text.contains(value.as_str())
        };
        self.word_like_variables.iter().filter(is_exposed).map(|(name, _)| name.as_str()).collect()
    }
}

fn build_automaton<'a>(values: impl Iterator<Item = &'a String>) -> AhoCorasick {
    let automaton = AhoCorasick::builder().match_kind(MatchKind::LeftmostLongest).build(values);
    automaton.expect("the secrets are far smaller than the automaton's limits")
}

/// Returns the keys, tokens and cookie values in `headers`.
fn iter_all_header_credentials(headers: &HeaderMap) -> impl Iterator<Item = &str> {
    let headers = headers.iter().filter(|(name, _)| is_credential_name(name.as_str()));
    headers.flat_map(|(name, value)| iter_header_credentials(name.as_str(), value.to_str().unwrap_or_default()))
}

/// Replaces [`Secrets`] and well-known token formats.
#[derive(Debug)]
pub struct Redactor {
    values: AhoCorasick,
    /// By pattern index in `values`.
    replacements: Vec<String>,
    assignments: Vec<(Regex, String)>,
}

impl Redactor {
    /// Returns ordered, disjoint edits for the known secrets in `text` and for the groups of `token_pattern`.
    fn find_secrets(&self, text: &str, token_pattern: &Regex) -> Vec<Edit> {
        let find_groups = |pattern: &Regex| -> Vec<Range<usize>> {
            pattern
                .captures_iter(text)
                .filter_map(|groups| Some(groups.iter().skip(1).flatten().next()?.range()))
                .collect()
        };
        let mut edits: Vec<_> = self
            .values
            .find_iter(text)
            .map(|value| (value.range(), self.replacements[value.pattern()].clone()))
            .collect();
        for (pattern, replacement) in &self.assignments {
            edits.extend(find_groups(pattern).into_iter().map(|range| (range, replacement.clone())));
        }
        // 24 bits of a hash distinguish the tokens of a tape, and reveal nothing usable about a random token.
        let format_name = |token: &str| match ACCOUNT_ID.is_match(token) {
            true => REDACTED.to_owned(),
            false => format!("[redacted:token-{:06x}]", xxh3_64(token.as_bytes()) >> 40),
        };
        edits.extend(find_groups(token_pattern).into_iter().map(|range| (range.clone(), format_name(&text[range]))));
        edits.sort_by_key(|(range, _)| (range.start, std::cmp::Reverse(range.end)));
        edits.dedup_by(|(next, _), (previous, _)| next.start < previous.end);
        edits
    }

    /// Redacts `text`. Returns each replacement with the value that it replaced.
    pub fn redact_text(&self, text: &mut String) -> Vec<(String, String)> {
        let edits = self.find_secrets(text, &TOKEN);
        let secrets =
            edits.iter().map(|(range, replacement)| (replacement.clone(), text[range.clone()].to_owned())).collect();
        apply_edits(text, edits);
        secrets
    }

    /// Applies [`Self::redact_text`] to all texts of `item`.
    pub fn redact_item(&self, item: &mut RequestItem) -> Vec<(String, String)> {
        item.list_texts_mut().into_iter().flat_map(|text| self.redact_text(text)).collect()
    }

    /// Redacts a response body. A token that the model generated is not a credential, and is kept if `is_generation`.
    pub fn redact_body(&self, body: &mut Body, is_generation: bool) {
        let token_pattern = if is_generation { &*ACCOUNT_ID } else { &*TOKEN };
        let replacements = std::cell::RefCell::new(BTreeMap::new());
        let find = |text: &str| {
            let register = |(range, replacement): Edit| {
                replacements.borrow_mut().insert(text[range.clone()].to_owned(), replacement);
                range
            };
            self.find_secrets(text, token_pattern).into_iter().map(register).collect()
        };
        rewrite_texts(body.list_documents_mut(), find, |value, _| replacements.borrow()[value].clone());
        for document in body.list_documents_mut() {
            let edits = self.find_secrets(document, token_pattern);
            apply_edits(document, edits);
        }
    }

    /// Whether `bytes` contain a known secret.
    pub fn contains_secret(&self, bytes: &[u8]) -> bool {
        self.values.is_match(bytes)
    }
}
