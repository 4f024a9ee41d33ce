//! An indexed script, which selects the rule and turn for a request.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::atomic::AtomicBool;

use aho_corasick::AhoCorasick;
use minijinja::Value;

use super::input::MatchInput;
use crate::script::{Pattern, Rule, Script, ScriptError};

/// A script with its variables rendered and its prompts indexed.
#[derive(Debug)]
pub(crate) struct CompiledScript {
    pub rules: Vec<Rule>,
    pub is_sequence: bool,
    /// For each rule, whether a request matched it in any scope. A reset does not clear it.
    pub started_rules: Vec<AtomicBool>,
    /// Finds the candidate matches of all prompts in one pass.
    prompt_prefixes: Option<AhoCorasick>,
    /// Indexed by pattern in `prompt_prefixes`.
    rule_index_by_prefix: Vec<usize>,
    /// The ascending indexes of the rules that have no pattern in `prompt_prefixes`.
    unindexed_rules: Vec<usize>,
}

/// The turn that is selected for a request.
#[derive(Clone, Copy, Debug)]
pub(crate) struct RuleMatch {
    pub rule_index: usize,
    /// The index in the rule's `turns`.
    pub turn_index: usize,
    /// The number of model replies since the rule started. It exceeds `turn_index` if the last turn repeats.
    pub reply_count: usize,
}

impl CompiledScript {
    /// Renders `variables` in the conditions of `script`, and indexes its prompts.
    pub fn new(script: Script, variables: &Value) -> Result<Self, ScriptError> {
        let mut rules = script.rules;
        for rule in &mut rules {
            rule.render_variables(variables)
                .map_err(|cause| ScriptError::Variables { rule: rule.name.clone(), cause })?;
        }
        let (mut prompt_prefixes, mut rule_index_by_prefix, mut unindexed_rules) = (Vec::new(), Vec::new(), Vec::new());
        for (index, rule) in rules.iter().enumerate() {
            match rule.when.prompt.as_ref().and_then(Pattern::list_prefixes) {
                Some(prefixes) => prompt_prefixes.extend(prefixes),
                None => unindexed_rules.push(index),
            }
            rule_index_by_prefix.resize(prompt_prefixes.len(), index);
        }
        let prompt_prefixes = (!prompt_prefixes.is_empty())
            .then(|| AhoCorasick::new(prompt_prefixes).expect("a script is far smaller than the automaton's limits"));
        let started_rules = rules.iter().map(|_| AtomicBool::new(false)).collect();
        Ok(Self {
            rules,
            started_rules,
            is_sequence: script.is_sequence,
            prompt_prefixes,
            rule_index_by_prefix,
            unindexed_rules,
        })
    }

    /// Returns the first rule that matches `input` and has a turn for it.
    pub(crate) fn match_request(&self, input: &MatchInput) -> Option<RuleMatch> {
        let satisfies_conditions =
            |rule_index: usize| input.find_failed_conditions(&self.rules[rule_index].when).next().is_none();
        let indexed_match = (self.find_prompt_matches(input).into_iter())
            .filter(|&(rule_index, _)| satisfies_conditions(rule_index))
            .find_map(|(rule_index, reply_count)| self.match_turn(rule_index, reply_count));
        let precedes_indexed_match =
            |&rule_index: &usize| indexed_match.is_none_or(|rule_match| rule_index < rule_match.rule_index);
        (self.unindexed_rules.iter().copied().take_while(precedes_indexed_match))
            .filter(|&rule_index| satisfies_conditions(rule_index))
            .find_map(|rule_index| {
                self.match_turn(rule_index, input.count_replies_since_start(&self.rules[rule_index].when)?)
            })
            .or(indexed_match)
    }

    /// Returns the turn of the rule at `rule_index` that follows `reply_count` model replies, if it has one.
    pub fn match_turn(&self, rule_index: usize, reply_count: usize) -> Option<RuleMatch> {
        Some(RuleMatch { rule_index, turn_index: self.rules[rule_index].get_turn_index(reply_count)?, reply_count })
    }

    /// Maps each indexed rule whose prompt is in the history to the number of replies since its latest match.
    fn find_prompt_matches(&self, input: &MatchInput) -> BTreeMap<usize, usize> {
        let mut reply_count_by_rule = BTreeMap::new();
        let Some(prompt_prefixes) = &self.prompt_prefixes else {
            return reply_count_by_rule;
        };
        for (reply_count, text) in input.list_user_texts() {
            let mut tested_rules = BTreeSet::new();
            for prefix_match in prompt_prefixes.find_overlapping_iter(&**text) {
                let rule_index = self.rule_index_by_prefix[prefix_match.pattern()];
                let is_new = !reply_count_by_rule.contains_key(&rule_index) && tested_rules.insert(rule_index);
                // For plain text, the prefix is the whole pattern.
                let matches = |prompt: &Pattern| matches!(prompt, Pattern::Text(_)) || prompt.matches_substring(text);
                if is_new && self.rules[rule_index].when.prompt.as_ref().is_some_and(matches) {
                    reply_count_by_rule.insert(rule_index, *reply_count);
                }
                if reply_count_by_rule.len() + self.unindexed_rules.len() == self.rules.len() {
                    return reply_count_by_rule;
                }
            }
        }
        reply_count_by_rule
    }
}
