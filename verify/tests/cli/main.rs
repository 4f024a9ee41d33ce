//! End-to-end tests of the `verify` executable. Most use `sh` as the harness; `dsh`, `lessons` and `tapes` also run
//! real harnesses.

mod check_files;
mod claims;
mod config_files;
mod crashes;
mod dsh;
mod evidence;
mod expressions;
mod install;
mod ledger;
mod lessons;
mod limits;
mod output_files;
mod processes;
mod qualify;
mod released_formats;
mod results;
mod steps;
#[path = "../support/mod.rs"]
mod support;
mod tapes;
