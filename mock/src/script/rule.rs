//! A rule: its conditions and its turns.

use std::collections::HashSet;
use std::fmt;

use indexmap::IndexMap;
use keyless_config::yaml::serde_helpers::deserialize_present;
use minijinja::Value;
use schemars::JsonSchema;
use serde::de::{DeserializeSeed, Error as _, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};

use super::pattern::Pattern;
use super::turn::Turn;

/// The replies for one kind of conversation.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Rule {
    /// The rule's name in the journal and in messages.
    #[serde(default)]
    pub name: String,
    /// Conditions that the request must all satisfy.
    #[serde(default)]
    pub when: When,
    /// Whether the last turn repeats for all later requests.
    #[serde(default)]
    pub repeat_last: bool,
    /// The model's replies, in order.
    #[serde(deserialize_with = "deserialize_non_empty_turns")]
    #[schemars(length(min = 1))]
    pub turns: Vec<Turn>,
}

/// The conditions of a rule.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct When {
    /// Matches a user message. Turns are counted from the latest matching message.
    #[serde(deserialize_with = "deserialize_present")]
    pub prompt: Option<Pattern>,
    /// The name of a tool that the request offers.
    #[serde(deserialize_with = "deserialize_present")]
    pub offers: Option<Pattern>,
    /// The model's name.
    #[serde(deserialize_with = "deserialize_present")]
    pub model: Option<Pattern>,
    /// Matches the system text or a system message.
    #[serde(deserialize_with = "deserialize_present")]
    pub system: Option<Pattern>,
    /// Patterns for request headers, by header name.
    pub header: IndexMap<String, Pattern>,
    /// Matches a tool result after the model's last reply.
    #[serde(deserialize_with = "deserialize_present")]
    pub last_result: Option<Pattern>,
    /// Restricts the rule to this kind of side request.
    pub side: Option<Side>,
}

/// The kind of an auxiliary request that a harness sends outside the conversation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Side {
    Title,
    Router,
}

impl Side {
    /// Returns the name that is used in scripts and in the journal.
    pub fn get_name(self) -> &'static str {
        match self {
            Self::Title => "title",
            Self::Router => "router",
        }
    }
}

impl Rule {
    /// Renders the templates in the conditions and captures with `variables`.
    pub fn render_variables(&mut self, variables: &Value) -> Result<(), String> {
        let When { prompt, offers, model, system, header, last_result, side: _ } = &mut self.when;
        let captures = self.turns.iter_mut().flat_map(|turn| turn.capture.values_mut());
        ([prompt, offers, model, system, last_result].into_iter().flatten())
            .chain(header.values_mut())
            .chain(captures.map(|capture| &mut capture.0))
            .try_for_each(|pattern| pattern.render_variables(variables))
    }

    /// Returns the index of the turn that follows `reply_count` model replies.
    pub fn get_turn_index(&self, reply_count: usize) -> Option<usize> {
        let last_index = self.turns.len() - 1;
        (reply_count <= last_index || self.repeat_last).then_some(reply_count.min(last_index))
    }
}

fn deserialize_non_empty_turns<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<Turn>, D::Error> {
    let turns = Vec::deserialize(deserializer)?;
    if turns.is_empty() {
        return Err(D::Error::custom("a rule requires at least one turn"));
    }
    Ok(turns)
}

/// Deserializes rules and assigns default names. A duplicate name is an error at the duplicate's line.
pub(super) fn deserialize_unique_rules<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<Rule>, D::Error> {
    struct RulesVisitor(HashSet<String>);

    impl<'de> Visitor<'de> for RulesVisitor {
        type Value = Vec<Rule>;

        fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
            formatter.write_str("a list of rules")
        }

        fn visit_seq<A: SeqAccess<'de>>(mut self, mut rules: A) -> Result<Vec<Rule>, A::Error> {
            std::iter::from_fn(|| rules.next_element_seed(&mut self).transpose()).collect()
        }
    }

    impl<'de> DeserializeSeed<'de> for &mut RulesVisitor {
        type Value = Rule;

        fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Rule, D::Error> {
            let mut rule = Rule::deserialize(deserializer)?;
            if rule.name.is_empty() {
                rule.name = format!("rules[{}]", self.0.len());
            }
            match self.0.insert(rule.name.clone()) {
                true => Ok(rule),
                false => Err(D::Error::custom(format!("two rules are named `{}`", rule.name))),
            }
        }
    }

    deserializer.deserialize_seq(RulesVisitor(HashSet::new()))
}
