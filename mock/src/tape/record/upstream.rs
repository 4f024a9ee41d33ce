//! Chooses the URL that a recorded request is forwarded to, so that a key reaches only its own provider.

use std::str::FromStr;
use std::sync::OnceLock;

use axum::http::{HeaderMap, HeaderValue, Method, header};
use keyless_protocol::dialect::RequestHead;
use keyless_protocol::provider::{self, PROVIDERS, Provider};
use reqwest::Url;

use crate::redact::iter_query_credentials;
use crate::tape::normalize::LiveRequest;

/// Headers that describe one connection, and are not forwarded in either direction.
const HOP_HEADERS: &[&str] = &[
    "host",
    "connection",
    "keep-alive",
    "content-length",
    "transfer-encoding",
    "accept-encoding",
    "expect",
    "te",
    "upgrade",
    "proxy-authorization",
];

/// A base URL to record from: `URL` or `PROVIDER=URL`.
#[derive(Clone, Debug)]
pub struct Upstream {
    provider: Option<&'static Provider>,
    url: Url,
}

impl FromStr for Upstream {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (provider, url) =
            match text.split_once('=').filter(|(name, _)| !name.contains(':')) {
                Some((name, url)) => {
                    let names: Vec<_> = PROVIDERS.iter().map(|provider| provider.name).collect();
                    let provider = provider::find_by_name(&name.to_ascii_lowercase());
                    (
                        Some(provider.ok_or_else(|| {
                            format!("unknown provider {name:?}; expected one of {}", names.join(", "))
                        })?),
                        url,
                    )
                }
                None => (None, text),
            };
        let url = Url::parse(url).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
        let url = url.ok_or("expected a URL that starts with https:// or http://")?;
        if !url.username().is_empty() || url.password().is_some() || url.query().is_some() || url.fragment().is_some() {
            return Err("expected a base URL, with no user, query or fragment".to_owned());
        }
        Ok(Self { provider, url })
    }
}

/// A request as it is sent to the upstream.
pub(crate) struct UpstreamRequest {
    pub method: Method,
    pub url: Url,
    pub headers: HeaderMap,
    pub body: Vec<u8>,
}

/// Builds the upstream request for each recorded request.
pub(super) struct Router {
    named_upstreams: Vec<Upstream>,
    default_upstream: Option<Url>,
    /// The one provider whose keys `default_upstream` receives, and the keys of its first request.
    default_owner: OnceLock<(&'static Provider, Vec<String>)>,
    /// Replaces the client's key. All requests then go to the upstream.
    key_override: Option<String>,
}

impl Router {
    /// Returns an error if `key_override` is not a valid header value, or if a provider has two `upstreams`.
    pub fn new(upstreams: &[Upstream], key_override: Option<String>) -> Result<Self, String> {
        if key_override.as_deref().is_some_and(|key| HeaderValue::from_str(key).is_err()) {
            return Err("the key has characters that are invalid in a header".to_owned());
        }
        for (index, upstream) in upstreams.iter().enumerate() {
            if upstreams[..index].iter().any(|earlier| earlier.provider == upstream.provider) {
                return Err("two upstreams are given for one provider; name each as --upstream PROVIDER=URL".to_owned());
            }
        }
        let (named_upstreams, unnamed): (Vec<_>, Vec<_>) =
            upstreams.iter().cloned().partition(|upstream| upstream.provider.is_some() && key_override.is_none());
        let default_upstream = unnamed.into_iter().next().map(|upstream| upstream.url);
        let owner = default_upstream.as_ref().and_then(infer_owner);
        let owner = owner.filter(|&owner| named_upstreams.iter().all(|upstream| upstream.provider != Some(owner)));
        Ok(Self {
            named_upstreams,
            default_upstream,
            default_owner: owner.map_or_else(OnceLock::new, |owner| (owner, list_environment_keys(owner)).into()),
            key_override,
        })
    }

    /// Returns an error if `request` has no upstream that may receive its key.
    pub fn build_request(&self, request: &LiveRequest, body: &[u8]) -> Result<UpstreamRequest, String> {
        let head = &request.head;
        let mut url = self.resolve_url(request)?;
        url.set_query(Some(head.query).filter(|query| !query.is_empty()));
        let mut headers = remove_hop_headers(head.headers);
        headers.insert(header::ACCEPT_ENCODING, HeaderValue::from_static("identity"));
        if let Some(key) = &self.key_override {
            replace_key(key, &mut url, &mut headers);
        }
        Ok(UpstreamRequest { method: head.method.clone(), url, headers, body: body.to_vec() })
    }

    fn resolve_url(&self, request: &LiveRequest) -> Result<Url, String> {
        let (head, target) = (&request.head, request.target);
        let dialect_provider = provider::get_default_provider(request.dialect);
        let join_path = |base: &Url| match find_origin_provider(base) {
            Some(provider) => set_path(base, &add_base_path(provider, request)),
            None => join_path(base, head, dialect_provider.name == "openai"),
        };
        let keys = list_request_keys(head);
        let addressed_provider = target.provider.unwrap_or(dialect_provider);
        // A direct request with another provider's key comes from that provider's client.
        let has_key = |provider: &&Provider| list_environment_keys(provider).iter().any(|key| keys.contains(key));
        let key_owner = [addressed_provider].into_iter().chain(PROVIDERS).find(has_key);
        let provider = target.provider.or(key_owner).unwrap_or(dialect_provider);
        let is_gateway = target.origin.is_some() && target.provider.is_none();

        if let Some(upstream) =
            self.named_upstreams.iter().find(|upstream| upstream.provider == Some(provider) && !is_gateway)
        {
            return Ok(join_path(&upstream.url));
        }
        if let Some(url) = &self.default_upstream {
            if self.key_override.is_some()
                || (!is_gateway && self.accepts_request(provider, &keys, target.origin.is_some()))
            {
                return Ok(join_path(url));
            }
            // The key of a direct request can belong to the unknown upstream, and must not go to the provider.
            if target.origin.is_none() && url.host_str().and_then(provider::find_by_host).is_none() {
                let owner = self.default_owner.get().map_or("", |(owner, _)| owner.name);
                return Err(format!(
                    "--upstream receives only the key for {owner}, and this request is for {0}; pass --upstream {0}=URL",
                    provider.name
                ));
            }
        }
        let parse_url = |origin: &str| Url::parse(origin).map_err(|error| error.to_string());
        if let Some(origin) = &target.origin {
            return Ok(set_path(&parse_url(origin)?, head.path));
        }
        if let Some((url, variable_path)) = find_inherited_url(addressed_provider, head) {
            let suffix = head
                .path
                .strip_prefix(variable_path)
                .filter(|suffix| suffix.starts_with('/') && find_origin_provider(&url).is_none());
            let append = |suffix| set_path(&url, &format!("{}{suffix}", url.path().trim_end_matches('/')));
            return Ok(suffix.map_or_else(|| join_path(&url), append));
        }
        let origin = provider
            .default_origin
            .ok_or_else(|| format!("{0} has no default URL; pass --upstream {0}=URL", provider.name))?;
        Ok(join_path(&parse_url(origin)?))
    }

    /// Whether the default upstream may receive a request for `provider` with `keys`. The first key determines its
    /// owner, if that is unknown.
    fn accepts_request(&self, provider: &'static Provider, keys: &[String], is_intercepted: bool) -> bool {
        if keys.is_empty() {
            return !is_intercepted || self.default_owner.get().is_none_or(|(owner, _)| *owner == provider);
        }
        let (owner, owner_keys) = self.default_owner.get_or_init(|| (provider, keys.to_vec()));
        *owner == provider || keys.iter().all(|key| owner_keys.contains(key))
    }
}

/// Returns the provider that an unnamed upstream serves, if its URL and the environment identify one.
fn infer_owner(url: &Url) -> Option<&'static Provider> {
    let has_key = |provider: &&Provider| !list_environment_keys(provider).is_empty();
    match url.host_str().and_then(provider::find_by_host) {
        Some(provider) if provider.is_dialect_default() => Some(provider),
        // The key of a compatible provider is often in OPENAI_API_KEY or ANTHROPIC_API_KEY.
        Some(provider) => Some(provider).filter(has_key),
        // Of the three providers' base URLs, only OpenAI's ends in a version.
        None => provider::find_by_name("openai").filter(has_key).filter(|openai| {
            openai.base_paths.iter().any(|base_path| url.path().trim_end_matches('/').ends_with(base_path))
        }),
    }
}

fn list_environment_keys(provider: &Provider) -> Vec<String> {
    provider
        .key_variables
        .iter()
        .chain(provider.token_variables)
        .filter_map(|name| std::env::var(name).ok())
        .filter(|key| !key.is_empty())
        .collect()
}

fn list_request_keys(head: &RequestHead) -> Vec<String> {
    let api_keys = provider::list_api_keys(head).map(|key| key.get_token().to_owned());
    api_keys.chain(iter_query_credentials(head.query).map(|(_, decoded)| decoded.into_owned())).collect()
}

/// Returns the base URL that the user's environment sets for `provider`, unless it is the mock's own, and the path
/// that the mock's value of the same variable has.
fn find_inherited_url(provider: &Provider, head: &RequestHead) -> Option<(Url, &'static str)> {
    let mut urls = provider
        .url_variables
        .iter()
        .filter_map(|variable| Some((Url::parse(&std::env::var(variable).ok()?).ok()?, variable.path)));
    urls.find(|(url, _)| url.has_host() && head.headers.get(header::HOST).is_none_or(|host| host != url.authority()))
}

/// Returns the provider whose host `url` names, if `url` has no path.
fn find_origin_provider(url: &Url) -> Option<&'static Provider> {
    url.host_str().and_then(provider::find_by_host).filter(|_| url.path() == "/")
}

fn set_path(url: &Url, path: &str) -> Url {
    let mut url = url.clone();
    url.set_path(path);
    url
}

/// Returns the path of `request` on the provider's own host. The mock serves a generation under any base path or none.
fn add_base_path(provider: &Provider, request: &LiveRequest) -> String {
    let (path, endpoint) = (request.head.path, provider::strip_base_path(request.head.path));
    let has_base_path = provider.base_paths.iter().any(|base_path| path.starts_with(&format!("{base_path}/")));
    match provider.base_paths.first().filter(|_| !has_base_path && (request.is_generation() || endpoint != path)) {
        Some(base_path) => format!("{base_path}{endpoint}"),
        None => path.to_owned(),
    }
}

/// Appends the request's path to `base`, without its version prefix if `base` has a version. An OpenAI-compatible
/// base can have it in any segment.
fn join_path(base: &Url, head: &RequestHead, is_openai: bool) -> Url {
    let (base_path, endpoint) = (base.path().trim_end_matches('/'), provider::strip_base_path(head.path));
    let is_version = |segment: &str| {
        segment.strip_prefix('v').is_some_and(|number| number.starts_with(|first: char| first.is_ascii_digit()))
    };
    let has_version = base_path.rsplit('/').take(if is_openai { usize::MAX } else { 1 }).any(is_version);
    // A path such as `/upload/v1beta/files` or `/openai/v1/models` can contain the base path already.
    let base_prefix = format!("{base_path}/");
    let path = match has_version {
        true if endpoint != head.path || !head.path.contains(&base_prefix) => format!("{base_path}{endpoint}"),
        false if !head.path.starts_with(&base_prefix) => format!("{base_path}{}", head.path),
        _ => head.path.to_owned(),
    };
    set_path(base, &path)
}

/// Returns `headers` without those that describe one connection.
pub(crate) fn remove_hop_headers(headers: &HeaderMap) -> HeaderMap {
    let end_to_end = headers.iter().filter(|(name, _)| !HOP_HEADERS.contains(&name.as_str()));
    end_to_end.map(|(name, value)| (name.clone(), value.clone())).collect()
}

/// Replaces the client's key with `key` in every header and query parameter that has one.
fn replace_key(key: &str, url: &mut Url, headers: &mut HeaderMap) {
    for (name, value) in headers.iter_mut().filter(|(name, _)| provider::is_key_header(name.as_str())) {
        let text = provider::format_key_header(name.as_str(), key);
        *value = HeaderValue::from_str(&text).expect("`Router::new` has validated the key");
        value.set_sensitive(true);
    }
    let pairs: Vec<(String, String)> = url.query_pairs().into_owned().collect();
    if pairs.iter().any(|(name, _)| provider::is_key_parameter(name)) {
        let pairs =
            pairs.iter().map(|(name, value)| (name, if provider::is_key_parameter(name) { key } else { value }));
        url.query_pairs_mut().clear().extend_pairs(pairs);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use keyless_protocol::dialect::ValidationRules;
    use keyless_protocol::provider::Target;

    #[test]
    fn upstream_on_a_providers_host_gets_that_providers_base_path() {
        for (upstream, path, expected) in [
            ("https://api.anthropic.com", "/messages", "https://api.anthropic.com/v1/messages"),
            ("https://api.groq.com", "/v1/chat/completions", "https://api.groq.com/openai/v1/chat/completions"),
            ("https://api.openai.com", "/v1/chat/completions", "https://api.openai.com/v1/chat/completions"),
        ] {
            let (headers, target, body) = (HeaderMap::new(), Target::default(), r#"{"model":"m","messages":[]}"#);
            let head = RequestHead { method: &Method::POST, path, query: "", headers: &headers };
            let (dialect, _) = provider::route_request(&head).unwrap();
            let decoded = dialect.decode_request(&head, body, &ValidationRules::NONE).unwrap();
            let request = LiveRequest::from_generation(dialect, head, &target, body, &decoded, None);
            let router = Router::new(&[upstream.parse().unwrap()], None).unwrap();
            assert_eq!(router.resolve_url(&request).unwrap().as_str(), expected);
        }
    }
}
