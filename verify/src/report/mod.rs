//! Formats and prints results.

mod console;
pub mod diff;
pub mod html;
pub mod json;
pub mod junit;
pub mod ledger;
mod markdown;
pub mod matrix;
pub mod terminal;

pub use console::Console;
