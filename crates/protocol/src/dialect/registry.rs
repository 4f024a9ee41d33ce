//! Looks up dialects by name.

use super::chat::Chat;
use super::gemini::Gemini;
use super::interface::Dialect;
use super::messages::Messages;
use super::responses::Responses;

static DIALECTS: &[&dyn Dialect] = &[&Messages, &Gemini, &Responses, &Chat];

/// Returns the dialect called `name`.
pub fn find_by_name(name: &str) -> Option<&'static dyn Dialect> {
    DIALECTS.iter().copied().find(|dialect| dialect.get_name() == name)
}

/// Returns the name of every dialect.
pub fn list_names() -> impl Iterator<Item = &'static str> {
    DIALECTS.iter().map(|dialect| dialect.get_name())
}
