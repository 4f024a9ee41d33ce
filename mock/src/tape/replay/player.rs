//! Finds the entry that matches a request, and substitutes live values into its response.

use std::cell::LazyCell;
use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use axum::http::Method;
use keyless_protocol::bounded::BoundedMap;
use keyless_protocol::dialect::DecodedReply;
use keyless_protocol::provider::strip_base_path;
use parking_lot::{Mutex, RwLock};

use super::barrier::{ReplayBarrier, build_barriers};
use super::miss::{Comparison, Miss};
use super::nearest::find_nearest_entry;
use super::progress::{ReplayProgress, SessionKey, UnusedEntry};
use super::template::ResponseTemplate;
use crate::redact::REDACTED;
use crate::response::ResponsePlan;
use crate::tape::format::{Entry, Matching, RequestItem, Tape, Values};
use crate::tape::normalize::digest::{self, Digest};
use crate::tape::normalize::secrets::{self, Redactor, Secrets};
use crate::tape::normalize::{
    ENDPOINT_KIND, LiveRequest, Normalizer, TapeIndex, is_optional_side, map_recorded_to_live,
};

const DIGEST_CACHE_BYTES: usize = 32 << 20;

/// One for each item of a live request.
type Digests = Vec<Arc<Digest>>;

/// Settings for replaying a tape.
#[derive(Clone, Debug, Default)]
pub struct ReplayOptions {
    /// The live counterparts of the tape's values.
    pub values: Values,
    /// Applies in addition to the tape's settings.
    pub matching: Matching,
    /// The client's name and version. Overrides `User-Agent`.
    pub client: Option<String>,
    /// Whether to reproduce the recorded delays.
    pub pace: bool,
    /// Whether a request whose entries are all used gets the last one again.
    pub repeat: bool,
}

/// A tape that is indexed for replay.
#[derive(Debug)]
pub struct Player {
    tape: Tape,
    index: TapeIndex,
    live_normalizer: Normalizer,
    options: ReplayOptions,
    live_by_recorded: BTreeMap<String, String>,
    secrets: Secrets,
    redactor: Redactor,
    has_redactions: bool,
    has_format_1_entries: bool,
    /// These three have one element for each entry.
    conversations: Vec<Range<usize>>,
    templates: Vec<ResponseTemplate>,
    barriers: Vec<Option<Arc<ReplayBarrier>>>,
    /// By the hash of an item's source. A request repeats most items of the previous one.
    digest_cache: RwLock<BoundedMap<u128, Arc<Digest>>>,
}

/// The response of the entry that a request matched.
pub(crate) struct Hit<'p> {
    pub name: &'p str,
    pub plan: ResponsePlan,
    pub barrier: Option<Arc<ReplayBarrier>>,
    pub decoded: Option<DecodedReply>,
}

impl Player {
    /// Indexes `tape` for replay with `options`.
    pub fn new(tape: Tape, options: ReplayOptions) -> Self {
        let (recorded_values, matchings) = (tape.header.list_values(), [&options.matching, &tape.header.matching]);
        let index =
            TapeIndex::new(&tape, Normalizer::new(&[&recorded_values[..], &[&options.values]].concat(), &matchings));
        let is_redacted =
            |item: &RequestItem| item.clone().list_texts_mut().iter().any(|text| secrets::PLACEHOLDER.is_match(text));
        let secrets = Secrets::from_environment();
        Self {
            live_normalizer: Normalizer::new(&[&[&options.values], &recorded_values[..]].concat(), &matchings),
            live_by_recorded: map_recorded_to_live(&recorded_values, &options.values),
            redactor: secrets.build_redactor(),
            secrets,
            has_redactions: tape.items.iter().any(is_redacted),
            has_format_1_entries: tape.entries.iter().any(|entry| entry.is_format_1),
            conversations: tape
                .list_conversations()
                .into_iter()
                .flat_map(|range| vec![range.clone(); range.len()])
                .collect(),
            templates: tape
                .entries
                .iter()
                .map(|entry| ResponseTemplate::new(&tape, entry, &index.normalizer))
                .collect(),
            barriers: build_barriers(&tape),
            digest_cache: RwLock::new(BoundedMap::new(DIGEST_CACHE_BYTES)),
            index,
            tape,
            options,
        }
    }

    /// Returns warnings about the tape under the given options.
    pub fn list_warnings(&self) -> Vec<String> {
        let mut warnings = self.index.list_warnings(&self.tape);
        if self.options.pace && self.tape.entries.iter().all(|entry| entry.response.pace.is_empty()) {
            warnings.push("the tape has no pacing to replay; record it with --pace".to_owned());
        }
        warnings
    }

    /// Whether every entry is a model list or a trace.
    pub(crate) fn has_only_optional_entries(&self) -> bool {
        self.tape.entries.iter().all(|entry| entry.side.as_deref().is_some_and(is_optional_side))
    }

    /// Returns the entries that are unused in `progress`.
    pub(crate) fn list_unused_entries(&self, progress: &ReplayProgress) -> Vec<UnusedEntry> {
        progress.list_unused(&self.tape, &self.conversations)
    }

    /// Whether the tape has an undecoded request with the method of `request` under the same parent path.
    pub(crate) fn has_sibling_endpoint(&self, request: &LiveRequest) -> bool {
        let parent_path = request.head.path.rsplit_once('/').unwrap_or_default().0;
        let prefix = format!("{} {parent_path}/", request.head.method);
        let is_sibling = |item: &RequestItem| matches!(item, RequestItem::Endpoint(line) if line.starts_with(&prefix));
        !strip_base_path(request.head.path).rsplit_once('/').unwrap_or_default().0.is_empty()
            && self.tape.items.iter().any(is_sibling)
            || self
                .tape
                .items
                .contains(&RequestItem::Endpoint(format!("{} {}", request.head.method, request.head.path)))
    }

    /// Returns the response for `request`. `session` is `None` if the client sends no session header.
    pub(crate) fn replay(
        &self,
        request: &LiveRequest,
        session: Option<SessionKey>,
        progress: &Mutex<ReplayProgress>,
    ) -> Result<Hit<'_>, Box<Miss>> {
        let (candidates, digests) = self.find_candidates(request, progress)?;
        // The number of side requests and polls depends on timing.
        let is_repeatable =
            request.side.is_some_and(|side| side != ENDPOINT_KIND || request.head.method != Method::POST);
        let can_repeat = self.options.repeat || is_repeatable;
        let entry_index = progress.lock().take_entry(&candidates, &self.conversations, session, can_repeat);
        let get_last_name = || &self.tape.entries[candidates[candidates.len() - 1]].name;
        let entry_index = entry_index.ok_or_else(|| Miss::from_exhausted_entry(get_last_name()))?;

        let (entry, template) = (&self.tape.entries[entry_index], &self.templates[entry_index]);
        let digests = select_digests(entry, request, &digests);
        let values: Vec<_> =
            template.values.iter().map(|value| self.find_live_value(value, entry, digests.clone())).collect();
        Ok(Hit {
            name: &entry.name,
            plan: template.build_response(&entry.response, &values, self.options.pace),
            barrier: self.barriers[entry_index].clone(),
            decoded: template.decode_reply(&values),
        })
    }

    /// Returns the sorted indexes of the entries that match `request`, and the digests under which they match.
    fn find_candidates(
        &self,
        request: &LiveRequest,
        progress: &Mutex<ReplayProgress>,
    ) -> Result<(Vec<usize>, Digests), Box<Miss>> {
        let mut digests = self.compute_digests(request, 0, || &self.redactor);
        let mut candidates = self.match_entries(request, &digests);
        let client_secrets = LazyCell::new(|| {
            let mut secrets = self.secrets.clone();
            secrets.add_replay_credentials(&request.head);
            secrets
        });
        let client_redactor = LazyCell::new(|| client_secrets.build_redactor());
        // The client's own key can be a dummy that is also ordinary text, so it is redacted only on a second attempt.
        if candidates.is_empty() && self.has_redactions {
            digests = self.compute_digests(request, client_secrets.compute_hash(), || &client_redactor);
            candidates = self.match_entries(request, &digests);
        }
        if !candidates.is_empty() {
            return Ok((candidates, digests));
        }
        let redactor = if self.has_redactions { &*client_redactor } else { &self.redactor };
        let mut items: Vec<_> = request.items.iter().map(|item| item.to_item()).collect();
        items.iter_mut().for_each(|item| drop(redactor.redact_item(item)));
        let comparison = Comparison { tape: &self.tape, index: &self.index, request, items: &items, digests: &digests };
        let is_used: Vec<_> = (0..self.tape.entries.len()).map(|index| progress.lock().is_used(index)).collect();
        let nearest = find_nearest_entry(&comparison, &is_used);
        let client = self.options.client.clone().unwrap_or_else(|| request.get_client_version());
        Err(Miss::new(&comparison, nearest, &self.live_normalizer, &client).into())
    }

    fn match_entries(&self, request: &LiveRequest, digests: &[Arc<Digest>]) -> Vec<usize> {
        let lookup = |with_fields: bool| {
            let selected = request.items.iter().zip(digests).filter(|(item, _)| with_fields || !item.is_field());
            let key =
                digest::compute_key(request.dialect.get_name(), request.stream, selected.map(|(_, digest)| digest));
            let indexes = self.index.entries_by_key.get(&key).into_iter().flatten().copied();
            indexes.filter(move |&index| self.tape.entries[index].is_format_1 != with_fields)
        };
        let is_match = |&index: &usize| {
            let entry = &self.tape.entries[index];
            let live_values = select_digests(entry, request, digests).flat_map(|digest| &digest.values);
            entry.provider.as_deref().zip(request.get_provider_name()).is_none_or(|(recorded, live)| recorded == live)
                && self.index.find_date_mismatch(entry, live_values).is_none()
        };
        let mut candidates: Vec<_> = lookup(true).filter(is_match).collect();
        if self.has_format_1_entries {
            candidates.extend(lookup(false).filter(is_match));
            candidates.sort_unstable();
        }
        candidates
    }

    /// `cache_salt` identifies the redactor that `get_redactor` returns.
    fn compute_digests<'r>(
        &self,
        request: &LiveRequest,
        cache_salt: u128,
        get_redactor: impl Fn() -> &'r Redactor,
    ) -> Digests {
        let hashes: Vec<_> = request.items.iter().map(|item| item.hash_source() ^ cache_salt).collect();
        let cached_digests: Vec<_> = {
            let cache = self.digest_cache.read();
            hashes.iter().map(|hash| cache.get(hash).cloned()).collect()
        };
        let compute_digest = |index: usize| {
            let mut item = request.items[index].to_item();
            let secrets = get_redactor().redact_item(&mut item);
            let mut digest = Digest::new(&item, &self.live_normalizer);
            // A response that repeats a secret gets the live secret.
            for placeholder in &mut digest.values {
                if let Some((_, secret)) = secrets.iter().find(|(replacement, _)| **replacement == *placeholder.value) {
                    placeholder.value = secret.as_str().into();
                }
            }
            let digest = Arc::new(digest);
            self.digest_cache.write().insert(hashes[index], digest.clone(), digest.estimate_size_bytes());
            digest
        };
        cached_digests
            .into_iter()
            .enumerate()
            .map(|(index, digest)| digest.unwrap_or_else(|| compute_digest(index)))
            .collect()
    }

    /// Returns the live value of the placeholder whose recorded value is `recorded`. A named value, such as a
    /// directory, is substituted even if the request does not contain it.
    fn find_live_value<'a>(
        &'a self,
        recorded: &'a str,
        entry: &'a Entry,
        live_digests: impl Iterator<Item = &'a Arc<Digest>> + Clone,
    ) -> &'a str {
        // This replacement is shared by different secrets, so its live value is unknown.
        if recorded == REDACTED {
            return recorded;
        }
        let pairs = self.index.iter_values(entry).zip(live_digests.flat_map(|digest| &digest.values));
        let mut live_values = pairs.filter(|(old, _)| *old.value == *recorded).map(|(_, new)| &*new.value);
        let expected = self.live_by_recorded.get(recorded).map(String::as_str);
        (live_values.clone().find(|&value| Some(value) == expected))
            .or_else(|| live_values.clone().find(|&value| value != recorded))
            .or_else(|| live_values.next())
            .or(expected)
            .unwrap_or(recorded)
    }
}

/// Returns the live digests that correspond to the items of `entry`.
fn select_digests<'d>(
    entry: &Entry,
    request: &LiveRequest,
    digests: &'d [Arc<Digest>],
) -> impl Iterator<Item = &'d Arc<Digest>> + Clone {
    request
        .items
        .iter()
        .zip(digests)
        .filter(|(item, _)| !(entry.is_format_1 && item.is_field()))
        .map(|(_, digest)| digest)
}
