//! Renders the live viewer and the HTML report as self-contained HTML documents.

mod document;
mod interner;
mod row;

pub use document::{render_live_viewer, render_report};
pub use interner::JsonInterner;
pub use row::TimelineRow;
