//! Tests of the dialects, framing and providers that need no server.

mod fixtures;
mod framing;
mod json_reader;
mod providers;
mod requests;
mod round_trip;
mod schema_examples;
mod support;
