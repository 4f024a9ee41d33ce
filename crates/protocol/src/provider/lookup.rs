//! Queries on the provider table.

use super::definition::{Provider, strip_segments};
use super::table::PROVIDERS;
use crate::dialect::Dialect;

/// Returns the provider called `name`.
pub fn find_by_name(name: &str) -> Option<&'static Provider> {
    PROVIDERS.iter().find(|provider| provider.name == name)
}

/// Returns the provider that operates `host`, a host name without a port.
pub fn find_by_host(host: &str) -> Option<&'static Provider> {
    PROVIDERS.iter().find(|provider| provider.hosts.iter().any(|pattern| pattern.matches_host(host)))
}

/// Returns the provider of a request in `dialect` whose host and path name no provider.
pub fn get_default_provider(dialect: &dyn Dialect) -> &'static Provider {
    let provider = PROVIDERS.iter().find(|provider| provider.default_for_dialects.contains(&dialect.get_name()));
    provider.expect("the table has a default provider for each dialect")
}

/// Returns `path` without the longest base path of any provider.
pub fn strip_base_path(path: &str) -> &str {
    // No other base path starts with `/v1/`.
    strip_segments(path, "/v1").unwrap_or_else(|| {
        let base_paths = PROVIDERS.iter().flat_map(|provider| provider.base_paths);
        base_paths.filter_map(|base_path| strip_segments(path, base_path)).min_by_key(|rest| rest.len()).unwrap_or(path)
    })
}
