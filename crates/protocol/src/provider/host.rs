//! Host name patterns.

use std::borrow::Cow;
use std::str::FromStr;

/// A lowercase host name. It may contain one `*`, which matches any characters except a dot.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct HostPattern(pub(super) Cow<'static, str>);

impl HostPattern {
    /// Returns the pattern's text.
    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// Whether `host`, a name without a port, matches. Ignores case and a trailing dot.
    pub fn matches_host(&self, host: &str) -> bool {
        let host = host.trim_end_matches('.').to_ascii_lowercase();
        let Some((prefix, suffix)) = self.0.split_once('*') else { return host == self.0 };
        let wildcard = host.strip_prefix(prefix).and_then(|rest| rest.strip_suffix(suffix));
        wildcard.is_some_and(|text| !text.is_empty() && !text.contains('.'))
    }

    /// Whether a matching host can end with the lowercase `suffix`. May return a false positive.
    pub fn can_end_with(&self, suffix: &str) -> bool {
        match self.0.split_once('*') {
            Some((_, fixed_suffix)) => fixed_suffix.ends_with(suffix) || suffix.ends_with(fixed_suffix),
            None => self.0.ends_with(suffix),
        }
    }
}

impl FromStr for HostPattern {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let name = text.strip_suffix('.').unwrap_or(text);
        let is_valid_label = |label: &str| {
            !label.is_empty() && label.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_*".contains(&byte))
        };
        if !name.split('.').all(is_valid_label) || name.matches('*').count() > 1 {
            return Err(
                "expected a host name such as `llm.example.com`, with no scheme, port or path and at most one `*`",
            );
        }
        Ok(Self(name.to_ascii_lowercase().into()))
    }
}
