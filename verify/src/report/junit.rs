//! Results as JUnit XML, for CI systems.

use std::time::Duration;

use anyhow::Result;
use keyless_config::text::escape_control_chars;
use quick_junit::{NonSuccessKind, Report, TestCase, TestCaseStatus, TestSuite};

use super::terminal::format_details;
use crate::result::{ClaimOutcome, ClaimResult};

/// Renders `claims` as XML. If `is_strict`, a skip is a failure, as it is for the exit code.
pub fn render_report(claims: &[&ClaimResult], is_strict: bool) -> Result<String> {
    let mut report = Report::new("keyless");
    for suite_claims in claims.chunk_by(|left, right| left.split_id().0 == right.split_id().0) {
        let mut suite = TestSuite::new(escape_control_chars(suite_claims[0].split_id().0));
        for scenario in suite_claims.chunk_by(|left, right| left.scenario == right.scenario) {
            // The scenario's duration is divided among its claims, so that the suite's total is correct.
            let claim_duration = Duration::from_millis(scenario[0].duration_ms) / scenario.len() as u32;
            suite.add_test_cases(scenario.iter().map(|claim| build_test_case(claim, claim_duration, is_strict)));
        }
        report.add_test_suite(suite);
    }
    Ok(report.to_string()?)
}

fn build_test_case(claim: &ClaimResult, duration: Duration, is_strict: bool) -> TestCase {
    let mut status = match claim.outcome {
        ClaimOutcome::Pass => TestCaseStatus::success(),
        ClaimOutcome::Skip if !is_strict => TestCaseStatus::skipped(),
        ClaimOutcome::Fail | ClaimOutcome::Skip => TestCaseStatus::non_success(NonSuccessKind::Failure),
        ClaimOutcome::Error => TestCaseStatus::non_success(NonSuccessKind::Error),
    };
    if claim.outcome != ClaimOutcome::Pass {
        status.set_message(escape_control_chars(
            claim.expression.as_ref().or(claim.reason.as_ref()).unwrap_or(&claim.description),
        ));
        status.set_description(escape_control_chars(&format!(
            "{}\n{}",
            claim.description,
            format_details(claim, claim.reason.as_deref())
        )));
    }
    let mut test_case = TestCase::new(escape_control_chars(&claim.id), status);
    test_case.set_classname(escape_control_chars(&claim.harness)).set_time(duration);
    test_case
}
