//! Converts a tape to a script: a rule for each conversation, and a turn for each reply.

use keyless_protocol::model::{Block, Reply, StopReason};
use serde_json::{Map, Value, json};

use super::format::{Entry, RequestItem, Tape, emit};
use super::normalize::{Normalizer, PlaceholderMatch, TextSource};

const MAX_PROMPT_CHARS: usize = 80;
/// The length of the text before an id that its capture's regex matches.
const CAPTURE_PREFIX_CHARS: usize = 24;

struct Rule<'t> {
    first: &'t Entry,
    prompt: String,
    turns: Vec<Value>,
    /// Errors that came before the next turn's reply.
    attempts: Vec<Value>,
}

impl Tape {
    /// Returns the script's text, and warnings about entries that it omits.
    pub fn to_script(&self) -> (String, Vec<String>) {
        let normalizer = Normalizer::new(&self.header.list_values(), &[&self.header.matching]);
        let (mut rules, mut warnings) = (Vec::<Rule>::new(), Vec::new());
        for entry in
            self.entries.iter().filter(|entry| matches!(self.iter_items(entry).next(), Some(RequestItem::Model(_))))
        {
            let is_next = |rule: &Rule| {
                rule.first.get_conversation_name() == entry.get_conversation_name()
                    && self.count_replies_since(entry, &rule.prompt) == Some(rule.turns.len())
            };
            let position = rules.iter().rposition(is_next).unwrap_or(rules.len());
            if position == rules.len() {
                let prompt = find_stable_substring(self.find_prompt(entry).unwrap_or_default(), &normalizer);
                let is_taken = rules.iter().any(|rule| (&rule.prompt, &rule.first.side) == (&prompt, &entry.side));
                if is_taken || self.count_replies_since(entry, &prompt) != Some(0) {
                    warnings.push(format!(
                        "`{}` is omitted: its prompt does not distinguish it from an earlier entry",
                        entry.name
                    ));
                    continue;
                }
                rules.push(Rule { first: entry, prompt, turns: Vec::new(), attempts: Vec::new() });
            }
            let rule = &mut rules[position];
            match entry.response.body.decode(entry.dialect) {
                _ if !entry.response.has_success_status() => {
                    rule.attempts.push(json!({"status": entry.response.status}))
                }
                Ok(decoded) => {
                    let attempts = std::mem::take(&mut rule.attempts);
                    rule.turns.push(
                        TurnBuilder { tape: self, entry, normalizer: &normalizer, captures: Map::new() }
                            .build(decoded.reply, attempts),
                    );
                }
                Err(error) => warnings.push(format!("`{}` is omitted: {error}", entry.name)),
            }
        }
        // The first matching rule is selected, and a short prompt may be part of a longer one.
        rules.sort_by_key(|rule| std::cmp::Reverse(rule.prompt.len()));
        let rules: Vec<_> = rules.into_iter().filter_map(Rule::into_value).collect();
        let text = emit::format_document(&json!({"rules": rules}));
        for (name, value) in &self.header.values {
            if normalizer
                .find_placeholders(&text, TextSource::Model)
                .iter()
                .any(|placeholder| text[placeholder.range.clone()] == **value)
            {
                warnings.push(format!("the script has the recording's {name} in it: {value}"));
            }
        }
        (text, warnings)
    }

    /// Counts model replies after `prompt`, as a script rule does. `None` if no user text has the prompt.
    fn count_replies_since(&self, entry: &Entry, prompt: &str) -> Option<usize> {
        let (mut replies, mut was_model) = (prompt.is_empty().then_some(0), false);
        for item in self.iter_items(entry) {
            match item {
                RequestItem::User(text) if !prompt.is_empty() && text.contains(prompt) => replies = Some(0),
                _ if item.is_model_output() && !was_model => replies = replies.map(|count| count + 1),
                _ => {}
            }
            was_model = item.is_model_output();
        }
        replies
    }
}

impl Rule<'_> {
    fn into_value(mut self) -> Option<Value> {
        self.turns.extend(self.attempts.pop().map(|last| json!({"fault": last})));
        let mut when = Map::new();
        when.extend((!self.prompt.is_empty()).then(|| ("prompt".to_owned(), escape_template(&self.prompt).into())));
        if let Some(side) = &self.first.side {
            when.insert("side".to_owned(), json!(side));
            self.turns.iter_mut().for_each(|turn| turn["optional"] = true.into());
        }
        let name = self.first.name.strip_suffix("/1").unwrap_or(&self.first.name);
        (!self.turns.is_empty()).then(|| json!({"name": name, "when": when, "turns": self.turns}))
    }
}

/// Returns the longest substring of the first line of `prompt` that has no placeholder.
fn find_stable_substring(prompt: &str, normalizer: &Normalizer) -> String {
    let line = prompt.lines().next().unwrap_or_default();
    let (mut parts, mut offset) = (Vec::new(), 0);
    for PlaceholderMatch { range, .. } in normalizer.find_placeholders(line, TextSource::Model) {
        parts.push(&line[offset..range.start]);
        offset = range.end;
    }
    let longest = parts.into_iter().chain([&line[offset..]]).max_by_key(|part| part.len());
    longest.unwrap_or_default().trim().chars().take(MAX_PROMPT_CHARS).collect()
}

/// Returns a template that renders as `text`.
fn escape_template(text: &str) -> String {
    let mut template = String::new();
    for (index, character) in text.char_indices() {
        let opens_tag = character == '{' && text[index + 1..].starts_with(['{', '%', '#']);
        if opens_tag { template.push_str(r#"{{ "{" }}"#) } else { template.push(character) }
    }
    template
}

/// Builds one turn. An id that the model echoed is captured from the request.
struct TurnBuilder<'t> {
    tape: &'t Tape,
    entry: &'t Entry,
    normalizer: &'t Normalizer,
    captures: Map<String, Value>,
}

impl TurnBuilder<'_> {
    fn build(mut self, reply: Reply, attempts: Vec<Value>) -> Value {
        let mut blocks: Vec<_> = reply.blocks.into_iter().map(|block| self.convert_block(block)).collect();
        let mut turn = Map::new();
        turn.extend((!attempts.is_empty()).then(|| ("attempts".to_owned(), attempts.into())));
        turn.extend((!self.captures.is_empty()).then(|| ("capture".to_owned(), self.captures.into())));
        match blocks.len() {
            0 => turn.insert("say".to_owned(), "".into()),
            1 => blocks.pop().and_then(|(key, value)| turn.insert(key.to_owned(), value)),
            _ => turn.insert("blocks".to_owned(), blocks.into_iter().map(|(key, value)| json!({key: value})).collect()),
        };
        turn.extend(
            matches!(reply.stop, StopReason::Length | StopReason::ContentFilter)
                .then(|| ("stop".to_owned(), json!(reply.stop))),
        );
        turn.into()
    }

    fn convert_block(&mut self, block: Block) -> (&'static str, Value) {
        match block {
            Block::Text(text) => ("say", self.convert_to_template(text.into())),
            Block::Reasoning(text) => ("think", self.convert_to_template(text.into())),
            Block::Refusal(text) => ("refuse", self.convert_to_template(text.into())),
            Block::Call(call) => {
                let (key, arguments) = match serde_json::from_str(&call.arguments) {
                    Ok(map @ Value::Object(_)) if !call.custom => ("args", map),
                    _ => ("raw_args", call.arguments.into()),
                };
                let is_offered = self.tape.iter_items(self.entry).any(|item| {
                    matches!(item, RequestItem::Tool { name, .. } if name.rsplit('.').next() == Some(&call.name) || *name == call.name)
                });
                let mut spec = json!({"name": escape_template(&call.name), key: self.convert_to_template(arguments)});
                if !is_offered {
                    spec["unoffered"] = true.into();
                }
                ("call", spec)
            }
        }
    }

    fn convert_to_template(&mut self, value: Value) -> Value {
        match value {
            Value::Array(items) => items.into_iter().map(|item| self.convert_to_template(item)).collect(),
            Value::Object(fields) => {
                fields.into_iter().map(|(name, value)| (name, self.convert_to_template(value))).collect()
            }
            Value::String(text) => {
                let (mut template, mut offset) = (String::new(), 0);
                for PlaceholderMatch { range, .. } in self
                    .normalizer
                    .find_placeholders(&text, TextSource::Model)
                    .into_iter()
                    .filter(|placeholder| &*placeholder.label == "id")
                {
                    if let Some(name) =
                        self.add_capture(&text[range.clone()]).filter(|_| !text[..range.start].ends_with('{'))
                    {
                        template += &format!("{}{{{{ {name} }}}}", escape_template(&text[offset..range.start]));
                        offset = range.end;
                    }
                }
                (template + &escape_template(&text[offset..])).into()
            }
            other => other,
        }
    }

    /// Adds a capture for an id, if the request has it after text that no later id has before it.
    fn add_capture(&mut self, id: &str) -> Option<String> {
        let texts = self.tape.iter_items(self.entry).filter_map(|item| match item {
            RequestItem::User(text) | RequestItem::Result { text, .. } => Some(text),
            _ => None,
        });
        let before = texts.clone().find_map(|text| Some(text.split_once(id)?.0))?.rsplit('\n').next()?;
        let prefix = &before[before.char_indices().rev().nth(CAPTURE_PREFIX_CHARS - 1).map_or(0, |(index, _)| index)..];
        let newest = texts.rev().find_map(|text| Some(text.rsplit_once(prefix)?.1))?;
        if !newest.starts_with(id) || !self.normalizer.find_placeholders(prefix, TextSource::Model).is_empty() {
            return None;
        }
        let regex = Value::from(escape_template(&format!(r"{}([\w-]+)", regex::escape(prefix))));
        let existing = self.captures.iter().find(|(_, existing)| **existing == regex).map(|(name, _)| name.clone());
        let name = existing.unwrap_or_else(|| format!("id{}", self.captures.len() + 1));
        self.captures.insert(name.clone(), regex);
        Some(name)
    }
}
