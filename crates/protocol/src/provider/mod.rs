//! The API operators: their host names, base paths, credentials and environment variables, and request routing.

mod credentials;
mod definition;
mod host;
mod lookup;
mod routing;
mod table;
mod target;

pub use credentials::{ApiKey, format_key_header, is_key_header, is_key_parameter, list_api_keys, parse_bearer_token};
pub use definition::{Provider, UrlVariable};
pub use host::HostPattern;
pub use lookup::{find_by_host, find_by_name, get_default_provider, strip_base_path};
pub use routing::{detect_dialect, route_request};
pub use table::PROVIDERS;
pub use target::{PATH_PREFIX, Target};
