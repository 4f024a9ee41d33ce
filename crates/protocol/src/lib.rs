//! The LLM providers' wire formats. This crate does no I/O.

pub mod bounded;
pub mod dialect;
pub mod framing;
pub mod json;
pub mod model;
pub mod provider;
