//! Explains why no rule matches a request, by the conditions that the nearest rule fails.

use keyless_config::text::format_excerpt;
use keyless_protocol::model::Request;
use keyless_protocol::model::history::join_texts;

use super::compiled_script::CompiledScript;
use super::input::{Condition, MatchInput};
use crate::script::{Pattern, Rule};

const MAX_LISTED_TOOL_COUNT: usize = 40;
const MAX_COMPARED_PROMPT_CHARS: usize = 200;

/// Returns the error message for a request that no rule of `script` matches.
pub(crate) fn explain_miss(script: &CompiledScript, input: &MatchInput) -> String {
    let prompt = input.request.get_last_prompt();
    let headline = format!("mock: no rule matches this request (prompt {})", format_excerpt(&prompt));
    let candidates = script.rules.iter().filter(|rule| rule.when.side.is_none());
    let prompt_prefix: String = prompt.chars().take(MAX_COMPARED_PROMPT_CHARS).collect();
    match candidates.min_by_key(|rule| compute_distance(rule, input, &prompt_prefix)) {
        Some(rule) => {
            format!("{headline}. The nearest rule is `{}`: {}.", rule.name, list_reasons(rule, input).join("; "))
        }
        None => format!("{headline}. The script has no rule for a model turn."),
    }
}

/// Orders rules by the number of failed conditions, then by the most recent start or the most similar prompt.
fn compute_distance(rule: &Rule, input: &MatchInput, prompt: &str) -> (usize, usize) {
    let failed_count = input.find_failed_conditions(&rule.when).count();
    match (input.count_replies_since_start(&rule.when), &rule.when.prompt) {
        (Some(reply_count), _) => (2 * failed_count, reply_count),
        (None, Some(Pattern::Text(expected))) => {
            (2 * failed_count + 3, (1000.0 * (1.0 - strsim::sorensen_dice(expected, prompt))) as usize)
        }
        (None, _) => (2 * failed_count + 3, usize::MAX),
    }
}

fn list_reasons(rule: &Rule, input: &MatchInput) -> Vec<String> {
    let mut reasons: Vec<_> = input
        .find_failed_conditions(&rule.when)
        .map(|condition| format_failed_condition(condition, input.request))
        .collect();
    match (input.count_replies_since_start(&rule.when), &rule.when.prompt) {
        (None, Some(prompt)) => {
            reasons.push(format!("`when.prompt`: expected a user message containing {prompt}, found none"))
        }
        (Some(reply_count), _) if rule.get_turn_index(reply_count).is_none() => reasons.push(format!(
            "the request is for turn {}, but the rule ends at turn {}; add a turn, or set `repeat_last: true`",
            reply_count + 1,
            rule.turns.len()
        )),
        _ => {}
    }
    reasons
}

fn format_failed_condition(condition: Condition, request: &Request) -> String {
    match condition {
        Condition::Side(_) => "`when.side`: expected another kind of request".to_owned(),
        Condition::Model(model) => {
            format!("`when.model`: expected {model}, found {}", format_excerpt(&request.model.unescape()))
        }
        // The actual value is omitted because it can be a credential.
        Condition::Header(name, value) => format!("`when.header`: expected {value} in `{name}`"),
        Condition::Offers(name) => format!("`when.offers`: expected {name}, found {}", format_tool_names(request)),
        Condition::LastResult(expected) => match request.iter_pending_results().next() {
            Some(result) => {
                format!("`when.last_result`: expected {expected}, found {}", format_excerpt(&join_texts(result)))
            }
            None => format!("`when.last_result`: expected {expected}, found no result after the last reply"),
        },
        Condition::System(expected) => {
            format!("`when.system`: expected system text containing {expected}, found none")
        }
    }
}

/// Returns the names of the tools in `request`, for an error message.
pub(crate) fn format_tool_names(request: &Request) -> String {
    let names: Vec<_> = request.tools.iter().take(MAX_LISTED_TOOL_COUNT).map(|tool| tool.name.unescape()).collect();
    match request.tools.len() {
        0 => "no tools".to_owned(),
        count if count > MAX_LISTED_TOOL_COUNT => {
            format!("{} and {} more", names.join(", "), count - MAX_LISTED_TOOL_COUNT)
        }
        _ => names.join(", "),
    }
}
