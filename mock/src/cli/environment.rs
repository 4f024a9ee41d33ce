//! The command's environment: base URLs and keys from the provider table, and the proxy settings.

use std::env;
use std::ffi::OsString;
use std::path::Path;
use std::process::Command;

use anyhow::Context;
use keyless_protocol::provider::{PATH_PREFIX, PROVIDERS, Provider, UrlVariable};
use tempfile::TempDir;

use super::{proxy_environment, trust};
use crate::redact::DUMMY_KEY;
use crate::server::{Mock, ProxyServer};

/// The API keys in a command's environment.
#[derive(Clone, Copy)]
pub(super) enum ApiKeys<'a> {
    /// This key, or [`DUMMY_KEY`], replaces the user's keys.
    Dummy(Option<&'a str>),
    /// The user's keys are inherited, for recording.
    Inherit,
}

/// Changes to the inherited environment. The mock's own environment is not modified.
#[derive(Default)]
pub(super) struct Environment {
    /// `None` removes the variable.
    variables: Vec<(&'static str, Option<OsString>)>,
    /// Contains the CA bundles.
    temp_directory: Option<TempDir>,
}

impl Environment {
    /// Directs a command's provider requests to `mock`, and its HTTPS traffic to `proxy`.
    pub fn new(mock: &Mock, proxy: Option<&ProxyServer>, keys: ApiKeys) -> anyhow::Result<Self> {
        let mut environment = Self::default();
        environment.set_variable("MOCK_URL", mock.url());
        if let Some(token) = mock.get_control_token() {
            environment.set_variable("MOCK_CONTROL_TOKEN", token);
        }
        for provider in PROVIDERS {
            environment.set_base_urls(provider, mock.url(), proxy.is_some());
            environment.remove_variables(provider.proxy_variables);
            if let ApiKeys::Dummy(key) = keys {
                environment.replace_keys(provider, key.unwrap_or(DUMMY_KEY));
            }
        }
        for (name, value) in proxy_environment::list_variables(mock.get_ip(), proxy) {
            environment.set_variable(name, value);
        }
        if let Some(proxy) = proxy {
            let directory =
                TempDir::with_prefix("keyless-ca-").context("cannot create a directory for the mock's CA")?;
            for (name, path) in trust::write_bundles(directory.path(), &proxy.get_interceptor().get_certificate_pem())?
            {
                environment.set_variable(name, path);
            }
            environment.temp_directory = Some(directory);
        }
        Ok(environment)
    }

    /// Applies the changes to `command`.
    pub fn apply_to(&self, command: &mut Command) {
        for (name, value) in &self.variables {
            match value {
                Some(value) => command.env(name, value),
                None => command.env_remove(name),
            };
        }
    }

    /// Returns the directory of the files that the variables refer to.
    pub fn get_temp_directory(&self) -> Option<&Path> {
        self.temp_directory.as_ref().map(TempDir::path)
    }

    fn set_base_urls(&mut self, provider: &Provider, mock_url: &str, is_intercepting: bool) {
        let prefix = if provider.has_path_prefix { format!("{PATH_PREFIX}{}", provider.name) } else { String::new() };
        // The URL of a cloud platform names the account or region, and AWS signs it, so it is kept if possible.
        let is_intercepted = |url: &str| {
            let url = reqwest::Url::parse(url).ok().filter(|url| is_intercepting && url.scheme() == "https");
            url.is_some_and(|url| {
                provider.hosts.iter().any(|host| host.matches_host(url.host_str().unwrap_or_default()))
            })
        };
        for UrlVariable { name, path } in provider.url_variables {
            if provider.default_origin.is_some() || read_variable(name).is_some_and(|url| !is_intercepted(&url)) {
                self.set_variable(name, format!("{mock_url}{prefix}{path}"));
            }
        }
    }

    fn replace_keys(&mut self, provider: &Provider, key: &str) {
        // Clients select a cloud platform, or its authentication method, when one of its variables is set.
        for name in provider.key_variables {
            if provider.default_origin.is_some() || read_variable(name).is_some() {
                self.set_variable(name, key);
            }
        }
        self.remove_variables(provider.token_variables);
    }

    fn set_variable(&mut self, name: &'static str, value: impl Into<OsString>) {
        self.variables.push((name, Some(value.into())));
    }

    fn remove_variables(&mut self, names: &[&'static str]) {
        self.variables.extend(names.iter().map(|name| (*name, None)));
    }
}

fn read_variable(name: &str) -> Option<String> {
    env::var_os(name).filter(|value| !value.is_empty()).map(|value| value.to_string_lossy().into_owned())
}
