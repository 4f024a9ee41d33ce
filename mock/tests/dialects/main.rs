//! Tests of the four dialects through a running mock: replies, validation and auxiliary endpoints.

mod endpoints;
#[path = "../../../crates/protocol/tests/dialects/fixtures.rs"]
mod fixtures;
mod replies;
mod storage;
mod support;
mod tool_choice;
mod validation;
