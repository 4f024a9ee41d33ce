//! The input of rule matching. Each text is unescaped at most once, and only if a condition requires it.

use std::borrow::Cow;
use std::cell::OnceCell;

use axum::http::HeaderMap;
use keyless_protocol::model::history::join_texts;
use keyless_protocol::model::{LazyString, Request};

use crate::script::{Pattern, Side, When};

/// A request, with caches of its unescaped texts.
pub(crate) struct MatchInput<'r> {
    pub request: &'r Request<'r>,
    headers: &'r HeaderMap,
    side: Option<Side>,
    user_texts: OnceCell<Vec<(usize, Cow<'r, str>)>>,
    system_texts: OnceCell<Vec<Cow<'r, str>>>,
    pending_results: OnceCell<Vec<Cow<'r, str>>>,
}

/// One of a rule's conditions, other than its prompt.
#[derive(Clone, Copy)]
pub(crate) enum Condition<'w> {
    Side(Option<Side>),
    Model(&'w Pattern),
    Header(&'w str, &'w Pattern),
    Offers(&'w Pattern),
    LastResult(&'w Pattern),
    System(&'w Pattern),
}

impl<'r> MatchInput<'r> {
    /// Wraps `request`. `side` is its kind if it is a side request.
    pub fn new(request: &'r Request<'r>, headers: &'r HeaderMap, side: Option<Side>) -> Self {
        let (user_texts, system_texts, pending_results) = Default::default();
        Self { request, headers, side, user_texts, system_texts, pending_results }
    }

    /// Returns the user texts, newest first, each with the number of model replies after it.
    pub fn list_user_texts(&self) -> &[(usize, Cow<'r, str>)] {
        self.user_texts.get_or_init(|| {
            self.request.iter_user_texts().map(|(reply_count, text)| (reply_count, text.unescape())).collect()
        })
    }

    /// Returns the number of model replies since the rule started, or `None` if `when.prompt` matches no message.
    pub fn count_replies_since_start(&self, when: &When) -> Option<usize> {
        match (&when.prompt, &when.last_result) {
            (Some(prompt), _) => self
                .list_user_texts()
                .iter()
                .find(|(_, text)| prompt.matches_substring(text))
                .map(|(reply_count, _)| *reply_count),
            (None, Some(_)) => Some(0),
            (None, None) => Some(self.request.count_replies()),
        }
    }

    /// Returns the conditions of `when` that are not satisfied. The cheapest are evaluated first.
    pub fn find_failed_conditions<'w>(&self, when: &'w When) -> impl Iterator<Item = Condition<'w>> {
        std::iter::once(Condition::Side(when.side))
            .chain(when.model.iter().map(Condition::Model))
            .chain(when.header.iter().map(|(name, value)| Condition::Header(name, value)))
            .chain(when.offers.iter().map(Condition::Offers))
            .chain(when.last_result.iter().map(Condition::LastResult))
            .chain(when.system.iter().map(Condition::System))
            .filter(|&condition| !self.is_satisfied(condition))
    }

    fn is_satisfied(&self, condition: Condition) -> bool {
        let request = self.request;
        let matches_any =
            |expected: &Pattern, texts: &[Cow<str>]| texts.iter().any(|text| expected.matches_substring(text));
        match condition {
            Condition::Side(expected) => expected == self.side,
            Condition::Model(model) => model.matches_substring(&request.model.unescape()),
            Condition::Header(name, expected) => self
                .headers
                .get_all(name)
                .iter()
                .any(|value| expected.matches_substring(&String::from_utf8_lossy(value.as_bytes()))),
            Condition::Offers(name) => request.tools.iter().any(|tool| name.matches_name(&tool.name.unescape())),
            Condition::LastResult(expected) => matches_any(
                expected,
                self.pending_results.get_or_init(|| request.iter_pending_results().map(join_texts).collect()),
            ),
            Condition::System(expected) => matches_any(
                expected,
                self.system_texts.get_or_init(|| request.iter_system_texts().map(LazyString::unescape).collect()),
            ),
        }
    }
}
