//! The arguments of this process.

use std::ffi::OsString;
use std::path::Path;

use crate::lessons::LESSONS;

/// Returns `argv`. If the program name is `verify-LESSON`, such as `verify-l7`, the lesson is the first argument.
pub fn collect_arguments() -> Vec<OsString> {
    let mut arguments: Vec<_> = std::env::args_os().collect();
    let suffix =
        arguments.first().and_then(|program| Path::new(program).file_name()?.to_str()?.strip_prefix("verify-"));
    if let Some(lesson) = LESSONS.into_iter().find(|lesson| Some(*lesson) == suffix) {
        arguments.insert(1, lesson.into());
    }
    arguments
}
