//! `verify show`: prints the session logs of any harness in one format. It never modifies them.

mod find;
mod order;
mod printer;
mod record;
mod show;

pub use printer::TranscriptStyle;
pub use show::{TranscriptStatus, print_transcript};
