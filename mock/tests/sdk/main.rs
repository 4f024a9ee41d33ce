//! Provider SDKs, frameworks and the example projects, run against the mock.

mod clients;
mod examples;
mod frameworks;
mod install;
