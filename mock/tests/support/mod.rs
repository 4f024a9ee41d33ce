//! Fixtures that run the `mock` binary, shared by the `engine` and `tapes` tests.

pub mod doc_examples;
pub mod process;
