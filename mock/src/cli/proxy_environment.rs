//! The command's proxy variables.

use std::net::{IpAddr, Ipv4Addr};

use hyper_util::client::proxy::matcher::Matcher;
use keyless_protocol::provider::HostPattern;

use crate::server::{ProxyServer, UserProxy};

const LOCALHOST: &str = "localhost";

/// Returns the variables that send HTTPS traffic to `proxy`, and exempt `mock_ip` from every proxy.
pub(super) fn list_variables(mock_ip: IpAddr, proxy: Option<&ProxyServer>) -> Vec<(&'static str, String)> {
    let UserProxy { http: http_proxy, mut no_proxy, .. } = UserProxy::from_environment();
    let mut variables = Vec::new();
    if let Some(proxy) = proxy {
        variables.extend(["https_proxy", "HTTPS_PROXY"].map(|name| (name, proxy.get_url())));
        variables.push(("NODE_USE_ENV_PROXY", "1".to_owned()));
        // `proxy` applies the removed entries to the other hosts, so it must receive their plain HTTP too.
        let entry_count = no_proxy.len();
        no_proxy.retain(|entry| !proxy.get_interceptor().list_hosts().any(|host| can_exempt_host(entry, host)));
        if no_proxy.len() < entry_count && http_proxy.is_some() {
            variables.extend(["http_proxy", "HTTP_PROXY"].map(|name| (name, proxy.get_url())));
        }
        // `NODE_USE_ENV_PROXY` would otherwise send local requests to the user's `HTTP_PROXY`.
        let is_localhost_intercepted = proxy.get_interceptor().list_hosts().any(|host| host.matches_host(LOCALHOST));
        if !is_localhost_intercepted && !no_proxy.iter().any(|entry| entry == LOCALHOST) {
            no_proxy.push(LOCALHOST.to_owned());
        }
    }
    // Most clients recognize `*` only as the whole value.
    if no_proxy != ["*"] {
        for ip in [Ipv4Addr::LOCALHOST.into(), mock_ip].map(|ip: IpAddr| ip.to_string()) {
            if !no_proxy.contains(&ip) {
                no_proxy.push(ip);
            }
        }
    }
    variables.extend(["no_proxy", "NO_PROXY"].map(|name| (name, no_proxy.join(","))));
    variables
}

/// Whether any client could match the `NO_PROXY` `entry` to `host`. Some compare suffixes, and some expand globs.
fn can_exempt_host(entry: &str, host: &HostPattern) -> bool {
    let (name, _) = UserProxy::parse_entry(entry.rsplit_once("://").map_or(entry, |(_, authority)| authority));
    let is_in_network = || {
        let matcher = Matcher::builder().all("http://proxy").no(name).build_lossy();
        format!("https://{}", host.as_str()).parse().is_ok_and(|uri| matcher.intercept(&uri).is_none())
    };
    name.contains('*')
        || host.can_end_with(&name.trim_matches('.').to_ascii_lowercase())
        || (host.as_str().parse::<IpAddr>().is_ok() && is_in_network())
}
