//! The adapter for a harness that has no JSON stream and no session logs.

use crate::harness::adapter::HarnessAdapter;

/// Uses the default of every method.
pub struct TextAdapter;

impl HarnessAdapter for TextAdapter {}
