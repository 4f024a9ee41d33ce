//! The columns of the provider table.

use std::borrow::Cow;
use std::ffi::OsStr;

use super::host::HostPattern;

/// An LLM API operator.
#[derive(Debug, PartialEq, Eq)]
pub struct Provider {
    /// The name in `--upstream PROVIDER=URL`, in `/providers/NAME` and in tapes.
    pub name: &'static str,
    /// The URL that `Head::path` is appended to by default. `None` if the host depends on an account or a region.
    pub default_origin: Option<&'static str>,
    /// The host names of the API.
    pub hosts: &'static [HostPattern],
    /// The path prefixes under which the provider serves a dialect that the mock implements.
    pub base_paths: &'static [&'static str],
    /// The dialects whose requests belong to this provider if neither the host nor the path names a provider.
    pub default_for_dialects: &'static [&'static str],
    /// Whether the mock's base URL for this provider starts with `/providers/NAME`.
    pub has_path_prefix: bool,
    /// Environment variables from which clients read the base URL.
    pub url_variables: &'static [UrlVariable],
    /// Environment variables from which clients read the API key.
    pub key_variables: &'static [&'static str],
    /// Environment variables with other credentials, which clients send in addition to the API key or instead of it.
    pub token_variables: &'static [&'static str],
    /// Environment variables that override `HTTPS_PROXY` and `NO_PROXY` for this provider's clients.
    pub proxy_variables: &'static [&'static str],
}

impl Provider {
    /// Whether this is the default provider of any dialect.
    pub fn is_dialect_default(&self) -> bool {
        !self.default_for_dialects.is_empty()
    }

    /// Returns the names of the variables from which clients read the base URL.
    pub fn list_url_variables(&self) -> impl Iterator<Item = &'static str> + use<> {
        self.url_variables.iter().map(|variable| variable.name)
    }

    /// Removes a repetition of a base path's last segments, as in `/openai/v1/openai/v1/chat/completions`.
    ///
    /// Clients disagree on whether a variable such as `GROQ_API_BASE` includes the base path. The mock's value
    /// includes it, so some clients send it twice.
    pub fn deduplicate_base_path<'a>(&self, path: &'a str) -> Cow<'a, str> {
        let deduplicated = self.base_paths.iter().find_map(|base_path| {
            let rest = strip_segments(path, base_path)?;
            let mut suffixes = base_path.match_indices('/').map(|(index, _)| &base_path[index..]);
            let endpoint = suffixes.find_map(|suffix| strip_segments(rest, suffix))?;
            Some(format!("{base_path}{endpoint}"))
        });
        deduplicated.map_or(Cow::Borrowed(path), Cow::Owned)
    }
}

/// An environment variable that contains a base URL.
#[derive(Debug, PartialEq, Eq)]
pub struct UrlVariable {
    /// The variable's name.
    pub name: &'static str,
    /// The path that clients expect in its value.
    pub path: &'static str,
}

/// Converts to the name, as [`std::env::var`] requires.
impl AsRef<OsStr> for UrlVariable {
    fn as_ref(&self) -> &OsStr {
        self.name.as_ref()
    }
}

/// Returns `path` without `prefix`, if another segment follows it.
pub(super) fn strip_segments<'a>(path: &'a str, prefix: &str) -> Option<&'a str> {
    path.strip_prefix(prefix).filter(|rest| rest.starts_with('/'))
}
