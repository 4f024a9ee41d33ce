//! Generates sets of distinct conversations.

use bytes::Bytes;
use fastrand::Rng;
use serde_json::{Map, json};

use crate::conversation::{Conversation, Step, Tool};
use crate::corpus::Corpus;
use crate::dialect::Dialect;

/// The reply text of every server: 100 characters, or 25 deltas.
pub const REPLY: &str =
    "The quick brown fox jumps over the lazy dog, and then it reads the file, edits it and runs the test.";
/// The length of each streamed delta.
pub const DELTA_CHARACTERS: usize = 4;
/// The number of distinct task names in prompts, which script rules match on.
pub const TASK_COUNT: usize = 1000;
const TOOL_COUNT: usize = 25;

/// The parameters of a load test.
#[derive(Clone, Copy)]
pub struct Workload {
    pub name: &'static str,
    pub conversation_count: usize,
    /// The approximate body size of an agent request. If `None`, a request is one short prompt.
    pub body_bytes: Option<usize>,
    pub stream: bool,
    pub connection_count: usize,
}

/// One short prompt, non-streaming.
pub const SMALL_WORKLOAD: Workload =
    Workload { name: "Small", conversation_count: 4850, body_bytes: None, stream: false, connection_count: 32 };
/// One short prompt, streaming.
pub const STREAMING_WORKLOAD: Workload =
    Workload { name: "Small, streamed in 25 deltas", stream: true, ..SMALL_WORKLOAD };
/// A typical agent request.
pub const AGENT_WORKLOAD: Workload =
    Workload { name: "55 KB, 25 tools", conversation_count: 300, body_bytes: Some(55_000), ..STREAMING_WORKLOAD };
/// An agent request with a long history.
pub const LARGE_WORKLOAD: Workload = Workload {
    name: "1 MB",
    conversation_count: 16,
    body_bytes: Some(1_000_000),
    connection_count: 8,
    ..STREAMING_WORKLOAD
};

/// An encoded request.
pub struct Request {
    pub dialect: Dialect,
    pub stream: bool,
    pub task_index: usize,
    pub body: Bytes,
}

/// Returns the name of the task `task_index`, as in `TASK-0042`.
pub fn format_task_name(task_index: usize) -> String {
    format!("TASK-{task_index:04}")
}

impl Workload {
    /// Generates the same conversations for every `dialect`. Agent requests share their system text and tools.
    pub fn generate_requests(self, corpus: &Corpus, dialect: Dialect) -> Vec<Request> {
        let rng = &mut Rng::with_seed(self.body_bytes.unwrap_or(0) as u64 + u64::from(self.stream));
        let shared_prefix = self.body_bytes.map(|_| generate_agent_prefix(corpus, rng)).unwrap_or_default();
        let generate_request = |_| {
            let task_index = rng.usize(..TASK_COUNT);
            let prompt =
                format!("{}: explain this.\n{}", format_task_name(task_index), corpus.code.sample_excerpt(rng, 80));
            let mut conversation = Conversation { prompt, ..shared_prefix.clone() };
            if let Some(bytes) = self.body_bytes {
                conversation.append_steps(bytes, corpus, rng);
            }
            Request {
                dialect,
                stream: self.stream,
                task_index,
                body: dialect.encode_body(&conversation, self.stream).into(),
            }
        };
        (0..self.conversation_count).map(generate_request).collect()
    }
}

fn generate_agent_prefix<'c>(corpus: &'c Corpus, rng: &mut Rng) -> Conversation<'c> {
    let generate_tool = |index| {
        let generate_property = |(name, json_type): (&str, &str)| {
            (name.to_owned(), json!({"type": json_type, "description": corpus.prose.sample_excerpt(rng, 70)}))
        };
        let fields = [("path", "string"), ("text", "string"), ("limit", "integer"), ("force", "boolean")];
        let properties: Map<_, _> = fields.into_iter().map(generate_property).collect();
        let schema = json!({"type": "object", "properties": properties, "required": ["path"]});
        Tool { name: format!("tool_{index}"), description: corpus.prose.sample_excerpt(rng, 350), schema }
    };
    let tools = (0..TOOL_COUNT).map(generate_tool).collect();
    Conversation { tools, system: Some(corpus.prose.sample_excerpt(rng, 7000)), ..Conversation::default() }
}

impl<'c> Conversation<'c> {
    /// Appends steps until the Chat request body has approximately `target_bytes` bytes.
    fn append_steps(&mut self, target_bytes: usize, corpus: &'c Corpus, rng: &mut Rng) {
        let measure_body = |conversation: &Self| Dialect::Chat.encode_body(conversation, false).len();
        let empty_size = measure_body(&Self::default());
        let mut size = measure_body(self);
        while size < target_bytes {
            let result_bytes = rng.usize(200..6000).min(target_bytes - size);
            let step = Step {
                text: corpus.prose.sample_excerpt(rng, 100),
                id: format!("call_{:016x}", rng.u64(..)),
                tool: self.tools[rng.usize(..TOOL_COUNT)].name.clone(),
                arguments: json!({"path": "src/lib.rs", "text": corpus.code.sample_excerpt(rng, 150)}),
                result: corpus.code.sample_excerpt(rng, result_bytes),
            };
            size += measure_body(&Self { steps: vec![step.clone()], ..Self::default() }) - empty_size;
            self.steps.push(step);
        }
    }
}
