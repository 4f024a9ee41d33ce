//! The built-in placeholder patterns, and the text that each applies to.

use std::ops::Range;
use std::sync::{Arc, LazyLock};

use regex::Regex;

use super::dates::build_date_pattern;
use crate::tape::format::PlaceholderKind;

/// The tags around context that harnesses insert into user messages.
const CONTEXT_TAGS: &[&str] =
    &["env", "environment_context", "session_context", "system-reminder", "task-notification", "subagent_notification"];

/// The author of a text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TextSource {
    /// System text and tool definitions.
    System,
    User,
    /// Model output, which can repeat any value of the request.
    Model,
    ToolResult,
}

/// A regex whose first matching group, or else whole match, is a volatile value.
#[derive(Clone, Debug)]
pub struct Pattern {
    /// `None` for a user's pattern and for secrets.
    pub kind: Option<PlaceholderKind>,
    pub label: Arc<str>,
    pub regex: Regex,
    /// Whether values that are equal in one request must be equal in the other.
    pub is_numbered: bool,
}

/// One pattern for each [`PlaceholderKind`].
pub static BUILT_IN_PATTERNS: LazyLock<Vec<Pattern>> = LazyLock::new(|| {
    let id = [
        "[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}",
        "ses_[0-9A-Za-z]{26}",
        "dsh-spill-([0-9A-Za-z]{6})|bash-([0-9a-f]{16})",
        // Claude Code's agents and background commands.
        r"(?-u:\b)a[0-9a-f]{16}(?-u:\b)",
        r"(?:background with ID: |<task-id>|/tasks/)(b[0-9a-z]{8})[.<]",
    ];
    let process = [
        "Chunk ID: ([0-9a-f]+)|Wall time:? ([0-9.]+)|Original token count: ([0-9]+)|PGID: ([0-9]+)",
        "duration_ms(?:: |>)([0-9]+)(?:</duration_ms>)?</usage>",
        r#"\{"agent_id":"[0-9a-f-]{36}","nickname":"([^"]+)"\}"#,
    ];
    let machine = [
        r"(?mR)^[ -]*Platform: (linux|darwin|win32|(?:free|open|net)bsd|sunos|aix|android)$",
        r"(?mR)^[ -]*OS Version: ((?:Linux|Darwin|Windows|[A-Za-z]+BSD)[^\r\n]*)",
        r"(?mR)^[ -]*Shell: ((?:/[^ \n]*/)?(?:(?:ba|z|da|k|t?c|fi|a|pw)?sh|nu|unknown))$",
        r"My operating system is: ([a-z0-9]+)",
        r"<(?:timezone|shell)>([^<\n]*)</",
        r"cc_version=[0-9]+\.[0-9]+\.[0-9]+\.([0-9a-f]+)",
        r"cch=([0-9a-f]+);",
        r"\.gemini/tmp/([0-9A-Za-z_-]+)",
        r#"(/[^\s"'`<>]*)/node_modules/@(?:earendil-works|google)/"#,
    ];
    let git = r"(?s)Current branch: (.*?\nStatus:\n.*?Recent commits:(?:\n[0-9a-f]{7,} [^\n]*)*)";
    let definitions = [
        (PlaceholderKind::Date, "date", build_date_pattern()),
        (PlaceholderKind::Id, "id", id.join("|")),
        (PlaceholderKind::Process, "process", process.join("|")),
        (PlaceholderKind::Machine, "machine", machine.join("|")),
        (PlaceholderKind::Git, "git", git.to_owned()),
    ];
    let compile = |(kind, label, regex): (PlaceholderKind, &str, String)| {
        let regex = Regex::new(&regex).expect("the built-in patterns are valid");
        Pattern { kind: Some(kind), label: label.into(), regex, is_numbered: kind == PlaceholderKind::Id }
    };
    definitions.map(compile).into()
});

impl Pattern {
    /// Returns the ranges of the pattern's values in `text`.
    pub fn find_values(&self, text: &str, source: TextSource) -> Vec<Range<usize>> {
        use PlaceholderKind::{Git, Machine, Process};
        let needs_context_tag = match (self.kind, source) {
            (Some(Machine | Git), TextSource::ToolResult) => return Vec::new(),
            (Some(Machine | Git | Process), TextSource::User) | (Some(Process), TextSource::System) => true,
            _ => false,
        };
        let captures = self.regex.captures_iter(text);
        let values = captures.filter_map(|groups| groups.iter().skip(1).flatten().next().or(groups.get(0)));
        let ranges = values.filter(|value| !value.is_empty()).map(|value| value.range());
        ranges.filter(|range| !needs_context_tag || is_inside_context_tag(text, range)).collect()
    }
}

fn is_inside_context_tag(text: &str, range: &Range<usize>) -> bool {
    CONTEXT_TAGS.iter().any(|tag| {
        let start = text[..range.start].rfind(&format!("<{tag}>"));
        let end = start.and_then(|start| Some(start + text[start..].find(&format!("</{tag}>"))?));
        end.is_some_and(|end| end >= range.end)
    })
}
