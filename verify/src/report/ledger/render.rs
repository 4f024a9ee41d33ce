//! Renders the ledger. Only its date, platform and network lines may differ between two runs.
//!
//! `verify ledger --check` compares the text with committed files, so any change of wording makes those out of date.

use anyhow::Result;
use indexmap::IndexSet;

use crate::check::{Selection, Suite};
use crate::harness::pins;
use crate::output::LEDGER_HEADING;
use crate::report::markdown::{escape_cell, format_code_span};
use crate::result::{self, ClaimOutcome, ClaimResult, MutantResult, ScenarioResult};
use crate::text::truncate_middle;

pub(super) const PLATFORM_PREFIX: &str = "- Platform: ";
pub(super) const DATE_PREFIX: &str = "- Captured: ";
pub(super) const NETWORK_PREFIX: &str = "- Network: ";
pub(super) const FULL_COVERAGE_LINE: &str = "- Coverage: every claim was run";

const MAX_OBSERVED_CHARS: usize = 400;

const LEGEND: &str = "\
## Legend

| Status | For a claim | For a suite |
|---|---|---|
| Executed | It ran on the harness named beside it, and held | Every claim held, and a mutant showed that each can fail |
| Partly executed | | No claim failed, but one was not run or was not shown to be able to fail |
| Documented | It is stated, and nothing checks it | It has no claim |
| Unrun | It was skipped or not selected, or its harness could not be installed | None of its claims ran |
| Failed | It ran and did not hold | A claim failed |

A mutant is one deliberate change. It is caught when every claim that it names then evaluates to false.
";

const NO_LIVE_MODEL: &str = "No live model or provider took part: every reply came from the mock.";

/// The limitations that apply to all lessons, in addition to each lesson's `not_verified`.
const KIT_NOT_VERIFIED: [&str; 2] = [
    "The GitHub Actions workflows are linted with actionlint, and have not been executed.",
    "Only the platform above was run. The other wheels are pinned by hash, and have not been booted.",
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Status {
    Executed,
    Documented,
    Unrun,
    Failed,
}

struct Row {
    status: Status,
    can_fail: bool,
    cells: String,
}

/// The selection and the results of the run that a ledger records.
pub struct LedgerInput<'a> {
    pub selection: &'a Selection,
    pub scenarios: &'a [ScenarioResult],
    pub mutants: &'a [MutantResult],
}

/// Returns the ledger as Markdown.
pub fn render_ledger(input: &LedgerInput) -> Result<String> {
    let suites: Vec<_> = input.selection.suites.iter().map(|suite| (suite, build_rows(input, suite))).collect();
    let all_ran = suites.iter().flat_map(|(_, rows)| rows).all(|row| row.status != Status::Unrun);
    let mut page = format!(
        "{LEDGER_HEADING}\n\n`verify ledger` writes this file from a real run, and `verify ledger --check` compares it with one.\n\n\
         {PLATFORM_PREFIX}{}\n{DATE_PREFIX}{}\n{NETWORK_PREFIX}{}\n{}\n\n| Suite | Title | Status | Claims that held | Shown able to fail |\n|---|---|---|---|---|\n",
        pins::get_platform(),
        jiff::Timestamp::now().strftime("%Y-%m-%d"),
        if result::is_offline(input.scenarios) { "only loopback" } else { "this machine's, with no network namespace" },
        if all_ran { FULL_COVERAGE_LINE } else { "- Coverage: partial" },
    );
    for (suite, rows) in &suites {
        let passed_count = rows.iter().filter(|row| row.status == Status::Executed).count();
        let (can_fail_count, total) = (rows.iter().filter(|row| row.can_fail).count(), rows.len());
        let (name, status) = (format_code_span(&suite.name), format_suite_status(rows));
        page += &format!(
            "| {name} | {} | {status} | {passed_count} of {total} | {can_fail_count} of {total} |\n",
            format_title(suite)
        );
    }
    page += &format!("\n{}\n{LEGEND}", format_harness_table(input));
    for (suite, rows) in &suites {
        page +=
            &format!("\n{}\n\n", format!("## {} {}", format_code_span(&suite.name), format_title(suite)).trim_end());
        page += &format!(
            "Digest of the sources: `{}`. Digest of the checks: `{}`.\n\n",
            suite.hash_sources()?,
            suite.hash_checks()?
        );
        page += "| Claim | Says | Status | Pin | Observed | Mutants |\n|---|---|---|---|---|---|\n";
        page.extend(rows.iter().map(|row| format!("| {} |\n", row.cells)));
    }
    Ok(page + &format_not_verified(input))
}

fn format_title(suite: &Suite) -> String {
    escape_cell(suite.file.title.as_deref().unwrap_or_default())
}

fn format_suite_status(rows: &[Row]) -> String {
    let status = if rows.is_empty() {
        Status::Documented
    } else if rows.iter().any(|row| row.status == Status::Failed) {
        Status::Failed
    } else if rows.iter().all(|row| row.status == Status::Unrun) {
        Status::Unrun
    } else if rows.iter().all(|row| row.status == Status::Executed && row.can_fail) {
        Status::Executed
    } else {
        return "Partly executed".to_owned();
    };
    format!("{status:?}")
}

fn build_rows(input: &LedgerInput, suite: &Suite) -> Vec<Row> {
    let claims = suite.file.scenarios.values().flat_map(|scenario| &scenario.claims);
    claims.map(|(name, claim)| build_row(input, &suite.format_id(name), &claim.description)).collect()
}

fn build_row(input: &LedgerInput, id: &str, description: &str) -> Row {
    let started_scenarios = input.scenarios.iter().filter(|scenario| scenario.evidence.is_some());
    let result = started_scenarios.flat_map(|scenario| &scenario.claims).find(|claim| claim.id == id);
    let status = match result.map(|result| result.outcome) {
        Some(ClaimOutcome::Pass) => Status::Executed,
        Some(ClaimOutcome::Fail | ClaimOutcome::Error) => Status::Failed,
        Some(ClaimOutcome::Skip) | None => Status::Unrun,
    };
    let mutants: Vec<_> =
        input.mutants.iter().filter(|mutant| mutant.breaks.iter().any(|claim_id| claim_id == id)).collect();
    let verdicts: Vec<_> = mutants
        .iter()
        .map(|mutant| format!("{} {}", format_code_span(mutant.get_name()), mutant.verdict.as_str()))
        .collect();
    let cells = [
        format_code_span(id),
        escape_cell(description),
        format!("{status:?}"),
        result.map_or(String::new(), |result| escape_cell(&result.harness)),
        result.map_or(String::new(), format_observations),
        if verdicts.is_empty() { "none".to_owned() } else { verdicts.join("<br>") },
    ];
    let can_fail = !mutants.is_empty() && mutants.iter().all(|mutant| mutant.is_caught());
    Row { status, can_fail, cells: cells.join(" | ") }
}

fn format_observations(result: &ClaimResult) -> String {
    let format_observation = |(label, value): (&String, &serde_json::Value)| {
        format!(
            "{}: {}",
            escape_cell(label),
            format_code_span(&truncate_middle(&value.to_string(), MAX_OBSERVED_CHARS))
        )
    };
    let failed_expression =
        result.expression.iter().map(|expression| format!("not true: {}", format_code_span(expression)));
    failed_expression.chain(result.observed.iter().map(format_observation)).collect::<Vec<_>>().join("<br>")
}

fn format_harness_table(input: &LedgerInput) -> String {
    let labels: IndexSet<&str> = result::iter_claims(input.scenarios).map(|claim| claim.harness.as_str()).collect();
    let mut table = "## Harnesses\n\n| Pin | Package | SHA-256 of its wheels |\n|---|---|---|\n".to_owned();
    for label in labels {
        let pin = label
            .split_once('@')
            .and_then(|(name, version)| pins::find_pin(name, Some(version)).ok())
            .map(|(_, pin)| pin);
        let package = pin.map_or("not pinned".to_owned(), |pin| format_code_span(pin.get_package()));
        let hashes = pin.and_then(|pin| pin.as_wheel()).into_iter().flat_map(|wheel| &wheel.sha256);
        let hashes: Vec<_> = hashes.map(|(platform, hash)| format!("{platform} `{hash}`")).collect();
        table += &format!("| {} | {package} | {} |\n", escape_cell(label), hashes.join("<br>"));
    }
    table
}

fn format_not_verified(input: &LedgerInput) -> String {
    let suites = &input.selection.suites;
    let mut text = format!("\n## Not verified\n\nThese are {:?} only.\n\n- {NO_LIVE_MODEL}\n", Status::Documented);
    if suites.iter().any(|suite| suite.is_lesson) {
        text.extend(KIT_NOT_VERIFIED.map(|sentence| format!("- {sentence}\n")));
    }
    for suite in suites {
        let sentences = suite.file.not_verified.iter();
        text.extend(
            sentences.map(|sentence| format!("- {}: {}\n", format_code_span(&suite.name), escape_cell(sentence))),
        );
    }
    text
}
