//! Collects exchanges in memory until the recording is saved.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::PathBuf;
use std::sync::Arc;

use axum::http::{HeaderMap, Method};
use indexmap::IndexMap;
use keyless_protocol::dialect::Dialect;
use keyless_protocol::dialect::response_fields::list_blanked_fields;
use keyless_protocol::json::tree::Node;
use parking_lot::Mutex;
use tokio::sync::watch;

use super::dependencies::{ExchangeInterval, add_dependencies};
use super::save::{SaveMode, SaveSummary, load_stored_tape, save_tape};
use super::upstream::{Router, Upstream, UpstreamRequest};
use crate::tape::format::storage;
use crate::tape::format::{Body, Entry, Header, LocalTime, Matching, RequestItem, Response, Tape, Values};
use crate::tape::normalize::digest::{Digest, ValueKind};
use crate::tape::normalize::rewrite::apply_edits;
use crate::tape::normalize::secrets::{MIN_SECRET_BYTES, Secrets};
use crate::tape::normalize::{ENDPOINT_KIND, LiveRequest, Normalizer, is_optional_side};

/// Settings for recording a tape.
#[derive(Clone)]
pub struct RecordOptions {
    /// If empty, each request goes to the provider that the client addressed.
    pub upstreams: Vec<Upstream>,
    pub directory: PathBuf,
    pub values: Values,
    pub matching: Matching,
    /// The client's name and version. Overrides `User-Agent`.
    pub client: Option<String>,
    /// Replaces the client's key in forwarded requests, and is hidden from the client.
    pub key: Option<String>,
    /// Whether to record the provider's delays.
    pub pace: bool,
    pub save_mode: SaveMode,
}

/// Routes requests to their upstreams and records the exchanges.
pub struct Recorder {
    options: RecordOptions,
    router: Arc<Router>,
    /// The stored tape when the recording started. Empty in [`SaveMode::Merge`].
    prunable: Tape,
    /// `None` after the recording is saved.
    state: Mutex<Option<State>>,
    /// Each [`PendingExchange`] owns a receiver.
    pub(crate) pending_exchanges: watch::Sender<()>,
}

#[derive(Default)]
struct State {
    /// Has the unredacted items, and no entries.
    tape: Tape,
    item_by_source_hash: HashMap<u128, u32>,
    secrets: Secrets,
    /// In order of arrival.
    exchanges: Vec<Exchange>,
    /// The number of exchange starts and ends so far.
    event_count: usize,
}

struct Exchange {
    id: u64,
    conversation: u64,
    client: String,
    provider: Option<String>,
    dialect: &'static dyn Dialect,
    stream: bool,
    side: Option<&'static str>,
    /// Whether the recording fails if the upstream does not respond.
    is_required: bool,
    started_at: LocalTime,
    interval: ExchangeInterval,
    request: Vec<u32>,
    result: ExchangeResult,
}

/// The outcome of forwarding a request.
pub(crate) enum ExchangeResult {
    /// The client disconnected before the response ended.
    Abandoned,
    Completed(Response),
    /// The upstream sent nothing that can be replayed, for this reason.
    Failed(String),
}

/// A request for the server to forward, and the exchange that receives its result.
pub(crate) struct ProxyRequest {
    pub request: UpstreamRequest,
    pub exchange: PendingExchange,
}

/// A recorded request whose response has not been read yet.
pub(crate) struct PendingExchange {
    recorder: Arc<Recorder>,
    index: usize,
    pub dialect: &'static dyn Dialect,
    pub expects_stream: bool,
    pub is_generation: bool,
    /// A side response is read to its end even if the client disconnects, as it does on exit.
    pub is_side: bool,
    _pending: watch::Receiver<()>,
}

/// A recording could not be started or saved.
#[derive(Debug, thiserror::Error)]
#[error("cannot record to {directory}: {cause}")]
pub struct RecordError {
    directory: String,
    cause: String,
}

impl RecordOptions {
    fn build_error(&self, cause: impl ToString) -> RecordError {
        RecordError { directory: self.directory.display().to_string(), cause: cause.to_string() }
    }
}

impl Recorder {
    /// Returns an error if the recording could not be saved to `options.directory`.
    pub fn new(options: RecordOptions) -> Result<Arc<Self>, RecordError> {
        let router =
            Router::new(&options.upstreams, options.key.clone()).map_err(|cause| options.build_error(cause))?;
        Self::with_router(options, Arc::new(router))
    }

    /// Returns a recorder for `directory` with the same options and upstreams.
    pub(in crate::tape) fn create_sibling(&self, directory: PathBuf) -> Result<Arc<Self>, RecordError> {
        Self::with_router(RecordOptions { directory, ..self.options.clone() }, self.router.clone())
    }

    fn with_router(options: RecordOptions, router: Arc<Router>) -> Result<Arc<Self>, RecordError> {
        storage::check_recordable(&options.directory).map_err(|cause| options.build_error(cause))?;
        let stored =
            load_stored_tape(&options.directory, options.save_mode).map_err(|cause| options.build_error(cause))?;
        let prunable = if options.save_mode == SaveMode::Merge { Tape::default() } else { stored };
        let mut state = State { secrets: Secrets::from_environment(), ..State::default() };
        options.key.iter().for_each(|key| state.secrets.add_hidden_key(key));
        Ok(Arc::new(Self {
            options,
            router,
            prunable,
            state: Mutex::new(Some(state)),
            pending_exchanges: watch::Sender::new(()),
        }))
    }

    /// Returns the directory that the tape is saved to.
    pub fn get_directory(&self) -> &std::path::Path {
        &self.options.directory
    }

    /// Registers request `id`, and returns the proxy request that fetches its response.
    pub(crate) fn start_exchange(
        self: &Arc<Self>,
        id: u64,
        conversation: u64,
        session: Option<String>,
        request: &LiveRequest,
        body: &[u8],
    ) -> Result<ProxyRequest, String> {
        let upstream_request = self.router.build_request(request, body);
        let mut state = self.state.lock();
        let State { tape, item_by_source_hash, secrets, exchanges, event_count } =
            state.as_mut().ok_or("the tape is already saved, so the request cannot be recorded")?;
        *event_count += 1;
        secrets.add_request(&request.head);
        let items = request.items.iter();
        let items = items.map(|item| {
            *item_by_source_hash.entry(item.hash_source()).or_insert_with(|| tape.intern_item(item.to_item()))
        });
        let is_read_only = matches!(*request.head.method, Method::GET | Method::HEAD | Method::OPTIONS);
        exchanges.push(Exchange {
            id,
            conversation,
            client: self.options.client.clone().unwrap_or_else(|| request.get_client_version()),
            provider: request.get_provider_name().map(str::to_owned),
            dialect: request.dialect,
            stream: request.stream,
            side: request.side,
            is_required: request.side.is_none_or(|side| side == ENDPOINT_KIND && !is_read_only),
            started_at: LocalTime::now(),
            interval: ExchangeInterval { session, start: *event_count, end: *event_count },
            request: items.collect(),
            result: upstream_request.as_ref().err().cloned().map_or(ExchangeResult::Abandoned, ExchangeResult::Failed),
        });
        let exchange = PendingExchange {
            recorder: self.clone(),
            index: exchanges.len() - 1,
            dialect: request.dialect,
            expects_stream: request.stream,
            is_generation: request.is_generation(),
            is_side: request.side.is_some(),
            _pending: self.pending_exchanges.subscribe(),
        };
        Ok(ProxyRequest { request: upstream_request?, exchange })
    }

    /// Whether there are unsaved requests.
    pub fn has_requests(&self) -> bool {
        self.state.lock().as_ref().is_some_and(|state| !state.exchanges.is_empty())
    }

    /// Returns the reason why the recording so far cannot be saved.
    pub fn find_failure(&self) -> Option<String> {
        self.state.lock().as_ref()?.check_completeness().err().map(|error| error.to_string())
    }

    /// Discards the recording.
    pub(in crate::tape) fn discard(&self) {
        self.state.lock().take();
    }

    /// Ends the recording and merges it into the stored tape. On an error the stored tape is unchanged.
    pub fn save(&self) -> Result<SaveSummary, RecordError> {
        let state = self.state.lock().take().unwrap_or_default();
        self.save_state(state).map_err(|cause| self.options.build_error(format!("{cause}; nothing was saved")))
    }

    fn save_state(&self, state: State) -> anyhow::Result<SaveSummary> {
        let RecordOptions { directory, values, matching, save_mode, .. } = &self.options;
        let warnings = state.check_completeness()?;
        let is_all_optional = state.exchanges.iter().all(|exchange| exchange.side.is_some_and(is_optional_side));
        anyhow::ensure!(
            !is_all_optional
                || self.prunable.entries.iter().all(|entry| entry.side.as_deref().is_some_and(is_optional_side)),
            "only model lists or traces were recorded, and they cannot replace the stored conversations"
        );
        let secrets = state.secrets.clone();
        let tape = state.build_tape(Header::new(BTreeSet::new(), values.clone(), matching.clone()))?;
        let mut summary = save_tape(directory, tape, &self.prunable, *save_mode, &secrets)?;
        summary.warnings.splice(..0, warnings);
        Ok(summary)
    }
}

impl PendingExchange {
    /// Whether the response's delays are recorded.
    pub fn is_paced(&self) -> bool {
        self.recorder.options.pace
    }

    /// Returns the key that the client must not receive from a provider that echoes it.
    pub fn get_hidden_key(&self) -> Option<&str> {
        self.recorder.options.key.as_deref().filter(|key| key.len() >= MIN_SECRET_BYTES)
    }

    /// Adds the credentials in the response's `headers` to the values that are redacted in the tape.
    pub fn add_response_secrets(&self, headers: &HeaderMap) {
        self.recorder.state.lock().iter_mut().for_each(|state| state.secrets.add_headers(headers));
    }

    /// Sets the result of the exchange. A second call replaces the result and keeps the end time.
    pub fn set_result(&self, result: ExchangeResult) {
        let Some(state) = &mut *self.recorder.state.lock() else { return };
        let exchange = &mut state.exchanges[self.index];
        if matches!(std::mem::replace(&mut exchange.result, result), ExchangeResult::Abandoned) {
            state.event_count += 1;
            exchange.interval.end = state.event_count;
        }
    }
}

impl Exchange {
    fn is_successful(&self) -> bool {
        matches!(&self.result, ExchangeResult::Completed(response) if response.has_success_status())
    }
}

impl State {
    /// Returns a warning for each request that has no response and no successful retry, or an error if the request
    /// is required and the upstream failed.
    fn check_completeness(&self) -> anyhow::Result<Vec<String>> {
        let successes = self.exchanges.iter().filter(|exchange| exchange.is_successful());
        let successful_requests: HashSet<_> = successes.clone().map(|exchange| &exchange.request).collect();
        let mut warnings = Vec::new();
        for exchange in self.exchanges.iter().filter(|exchange| !successful_requests.contains(&exchange.request)) {
            let reason = match &exchange.result {
                ExchangeResult::Completed(_) => continue,
                ExchangeResult::Failed(reason) if exchange.is_required => {
                    anyhow::bail!("request {}: {reason}", exchange.id)
                }
                ExchangeResult::Failed(reason) => reason,
                ExchangeResult::Abandoned => "the client disconnected before the response ended",
            };
            warnings.push(format!("request {} is not on the tape: {reason}", exchange.id));
        }
        anyhow::ensure!(
            !self.exchanges.is_empty(),
            "no requests were recorded; check that the client uses the mock's URL"
        );
        // A model list or a trace counts as a response only if the client sent nothing else.
        let is_optional = |exchange: &Exchange| exchange.side.is_some_and(is_optional_side);
        if successful_requests.is_empty()
            || (successes.clone().all(is_optional) && !self.exchanges.iter().all(is_optional))
        {
            let last_result = self.exchanges.iter().rev().find_map(|exchange| match &exchange.result {
                ExchangeResult::Completed(Response { status, .. }) => Some(format!(" (status {status})")),
                ExchangeResult::Failed(reason) => Some(format!(" ({reason})")),
                ExchangeResult::Abandoned => None,
            });
            anyhow::bail!("the upstream completed no response{}", last_result.unwrap_or_default());
        }
        Ok(warnings)
    }

    /// Returns the completed exchanges as a redacted tape.
    fn build_tape(self, header: Header) -> anyhow::Result<Tape> {
        let mut items = Vec::from_iter(self.tape.items);
        let (redactor, response_redactor) =
            (self.secrets.build_redactor(), self.secrets.build_response_redactor(&mut items));
        let normalizer = Normalizer::new(&[], &[]);
        let mut tape = Tape { header, ..Tape::default() };
        let (mut item_indexes, mut has_date) = (Vec::new(), Vec::new());
        for mut item in items {
            redactor.redact_item(&mut item);
            has_date.push(
                Digest::new(&item, &normalizer).values.iter().any(|value| matches!(value.kind, ValueKind::Date { .. })),
            );
            item_indexes.push(tape.intern_item(item));
        }

        let mut conversations: IndexMap<_, Vec<_>> = IndexMap::new();
        let (mut clients, mut side_clients) = (BTreeSet::new(), BTreeSet::new());
        for Exchange {
            id,
            conversation,
            mut client,
            provider,
            dialect,
            stream,
            side,
            started_at,
            interval,
            request,
            result,
            ..
        } in self.exchanges
        {
            let ExchangeResult::Completed(mut response) = result else { continue };
            let recorded_at = request.iter().any(|&item| has_date[item as usize]).then_some(started_at);
            let request: Vec<_> = request.iter().map(|&item| item_indexes[item as usize]).collect();
            let is_generation = matches!(tape.items[request[0] as usize], RequestItem::Model(_));
            if matches!(&response.body, Body::Binary(bytes) if response_redactor.contains_secret(bytes)) {
                anyhow::bail!("request {id}: the binary response contains a secret, which cannot be redacted");
            }
            response_redactor.redact_body(&mut response.body, is_generation);
            response.body.list_documents_mut().into_iter().filter(|_| is_generation).for_each(blank_echoed_fields);
            redactor.redact_text(&mut client);
            if side.is_none() { &mut clients } else { &mut side_clients }.insert(client);
            let entry = Entry {
                name: format!("{conversation} {side:?}/{id}"),
                is_format_1: false,
                provider,
                dialect,
                stream,
                side: side.map(str::to_owned),
                recorded_at,
                request,
                dependencies: Default::default(),
                response,
            };
            conversations.entry((conversation, side)).or_default().push((entry, interval));
        }
        tape.header.stamp = if clients.is_empty() { side_clients } else { clients };
        let intervals: Vec<_>;
        (tape.entries, intervals) = conversations.into_values().flatten().unzip();
        add_dependencies(&mut tape, &intervals);
        Ok(tape)
    }
}

fn blank_echoed_fields(document: &mut String) {
    let Some(root) = Node::parse(document) else { return };
    let edits =
        list_blanked_fields(&root).into_iter().map(|(node, blank)| (node.get_range(document), blank.to_owned()));
    let edits = edits.collect();
    apply_edits(document, edits);
}
