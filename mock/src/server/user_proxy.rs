//! The proxy settings that the mock inherited from the user.

/// The values of `HTTP_PROXY`, `HTTPS_PROXY`, `ALL_PROXY` and `NO_PROXY`, in either case.
#[derive(Debug)]
pub(crate) struct UserProxy {
    /// The proxy for `http://` URLs.
    pub http: Option<String>,
    /// The proxy for `https://` URLs.
    pub https: Option<String>,
    /// The entries of `no_proxy` and `NO_PROXY`.
    pub no_proxy: Vec<String>,
}

impl UserProxy {
    /// Reads this process's environment. Lowercase proxy variables take precedence, as in curl.
    pub fn from_environment() -> Self {
        let read_variable = |name: &str| std::env::var(name).ok().filter(|value| !value.is_empty());
        let find_proxy = |names: [&str; 2]| names.into_iter().chain(["all_proxy", "ALL_PROXY"]).find_map(read_variable);
        let lists = ["no_proxy", "NO_PROXY"].map(|name| read_variable(name).unwrap_or_default()).join(",");
        let entries: indexmap::IndexSet<_> = lists.split([',', ' ']).filter(|entry| !entry.is_empty()).collect();
        Self {
            http: find_proxy(["http_proxy", "HTTP_PROXY"]),
            https: find_proxy(["https_proxy", "HTTPS_PROXY"]),
            no_proxy: entries.into_iter().map(str::to_owned).collect(),
        }
    }

    /// Returns the `no_proxy` entries that apply to `port`, in the syntax of hyper-util and reqwest.
    pub(super) fn format_no_proxy(&self, port: u16) -> String {
        let entries = self.no_proxy.iter().map(|entry| Self::parse_entry(entry));
        let hosts = entries.filter(|(_, entry_port)| entry_port.is_none_or(|entry_port| entry_port == port));
        hosts.map(|(host, _)| host).collect::<Vec<_>>().join(",")
    }

    /// Splits a `no_proxy` entry into its host, without a leading `*.`, and its port.
    pub fn parse_entry(entry: &str) -> (&str, Option<u16>) {
        let entry = entry.strip_prefix("*.").unwrap_or(entry);
        match entry.split_once(':').map(|(host, port)| (host, port.parse())) {
            Some((host, Ok(port))) => (host, Some(port)),
            _ => (entry, None),
        }
    }
}
