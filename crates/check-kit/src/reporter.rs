//! Prints and counts the outcomes of checks.

use anyhow::Result;
use keyless_verify::internal::terminal::{format_outcome, indent_lines};
use keyless_verify::internal::{ClaimOutcome, OutcomeCounts, write_stdout_line};

/// Prints each check, and accumulates the totals.
#[derive(Default)]
pub struct Reporter {
    pub counts: OutcomeCounts,
}

impl Reporter {
    /// Prints and counts the check `name`.
    pub fn report_outcome(&mut self, name: &str, outcome: ClaimOutcome, details: &str) {
        self.counts.add_outcome(outcome);
        print_text(&format!("{} {name}\n{}", format_outcome(outcome), indent_lines(details)));
    }

    /// Reports the check `name`, which passes if `violations` is an empty list.
    pub fn report_check(&mut self, name: &str, violations: Result<Vec<String>>) {
        let violations = violations.unwrap_or_else(|error| vec![format!("{error:#}")]);
        let outcome = if violations.is_empty() { ClaimOutcome::Pass } else { ClaimOutcome::Fail };
        self.report_outcome(name, outcome, &violations.join("\n"));
    }

    /// Whether no check failed. If `is_strict`, a skip is a failure.
    pub fn is_success(&self, is_strict: bool) -> bool {
        self.count_failures() == 0 && (self.counts.skipped == 0 || !is_strict)
    }

    /// Prints the summary line.
    pub fn print_totals(&self) {
        let OutcomeCounts { passed, skipped, .. } = self.counts;
        print_text(&format!("\n{passed} passed, {} failed, {skipped} skipped", self.count_failures()));
    }

    fn count_failures(&self) -> usize {
        self.counts.failed + self.counts.errors
    }
}

/// Prints `text` to stdout, with exactly one trailing newline.
pub fn print_text(text: &str) {
    write_stdout_line(format_args!("{}", text.trim_end()));
}
