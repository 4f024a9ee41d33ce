//! The lessons and the other files that are embedded in the executable.

mod embedded;
mod init;
mod kit;

pub use embedded::extract_embedded_files;
pub use init::{CopyCounts, write_example_plugin, write_starters};
pub use kit::{Kit, LESSONS};
