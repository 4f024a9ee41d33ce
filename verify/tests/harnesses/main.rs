//! Tests of the drivers, evidence and session logs of the six real harnesses.

mod drivers;
mod evidence;
mod helpers;
mod loading;
mod logs;
mod matrix;
mod sandbox;
#[expect(dead_code, unused_imports, reason = "only the `cli` tests use some of the fixtures")]
#[path = "../support/mod.rs"]
mod support;
mod tool_calls;
