//! Builds and encodes the response for a turn.

mod build;
mod encoder;
mod render;
mod shell;
mod usage;

pub(super) use build::build_reply;
pub(super) use encoder::ResponseEncoder;
pub(super) use render::render_blocks;
pub(super) use usage::{PromptCache, compute_constant_usage};
