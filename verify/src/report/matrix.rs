//! A Markdown comparison of the results of the same claims on several harnesses.

use std::path::PathBuf;

use anyhow::Result;

use super::markdown::{escape_cell, format_code_span};
use crate::error::usage_error;
use crate::harness::pins::PINS;
use crate::result::{ClaimOutcome, ClaimResult, OutcomeCounts, ResultsFile};

/// Reads the claims of each file. Returns a usage error unless each has one harness, and all have the same claims.
pub fn read_columns(paths: &[PathBuf]) -> Result<Vec<Vec<ClaimResult>>> {
    let mut columns: Vec<Vec<ClaimResult>> = Vec::new();
    for path in paths {
        let claims = ResultsFile::read(path)?.claims;
        if claims.is_empty() || claims.iter().any(|claim| claim.harness != claims[0].harness) {
            return Err(usage_error!("{} must contain the results of exactly one harness", path.display()));
        }
        let get_key = |claim: &ClaimResult| (claim.id.clone(), claim.definition.clone());
        if columns.first().is_some_and(|first| !first.iter().map(get_key).eq(claims.iter().map(get_key))) {
            let (first, other) = (paths[0].display(), path.display());
            return Err(usage_error!(
                "{first} and {other} do not have the same claims; run both from the same check file"
            ));
        }
        columns.push(claims);
    }
    Ok(columns)
}

/// Renders the result of [`read_columns`]. `is_built_in` tells whether a suite name is a target without a path.
pub fn render_matrix(columns: &[Vec<ClaimResult>], is_built_in: fn(&str) -> bool) -> String {
    let mut page = String::from("# Harness matrix\n\n");
    page += "Written by `verify matrix` from results files. A failed claim is a finding, and is listed below the table.\n\n";

    let format_row = |header: &str, format_cell: &dyn Fn(&[ClaimResult]) -> String| {
        let cells: Vec<_> = columns.iter().map(|column| format_cell(column)).collect();
        format!("| {header} | {} |\n", cells.join(" | "))
    };
    page += &format_row("Claim", &format_harness);
    page += &format_row("---", &|_| "---".to_owned());
    for (index, claim) in columns[0].iter().enumerate() {
        page += &format_row(&escape_cell(&claim.description), &|column| match column[index].outcome {
            ClaimOutcome::Pass => "pass".to_owned(),
            other => format!("**{}**", other.as_str()),
        });
    }
    page +=
        &format_row("Passed", &|column| format!("{} of {}", OutcomeCounts::from_claims(column).passed, column.len()));

    for column in columns {
        let mut failures = column.iter().filter(|claim| claim.outcome == ClaimOutcome::Fail).peekable();
        if failures.peek().is_some() {
            page += &format!("\n## {}\n\n", format_harness(column));
            page += "| Claim that fails | Observed | Reproduce with |\n| --- | --- | --- |\n";
        }
        for claim in failures {
            let command = format_code_span(&format_reproduction_command(claim, is_built_in));
            page += &format!("| {} | {} | {command} |\n", escape_cell(&claim.description), format_failure(claim));
        }
    }
    page
}

fn format_harness(column: &[ClaimResult]) -> String {
    escape_cell(&column[0].harness.replace('@', " "))
}

fn format_failure(claim: &ClaimResult) -> String {
    let observations: Vec<_> = (claim.observed.iter())
        .map(|(label, value)| format!("{}: {}", escape_cell(label), format_code_span(&value.to_string())))
        .collect();
    match (&claim.expression, &claim.reason) {
        (Some(_), _) if !observations.is_empty() => observations.join(", "),
        (Some(expression), _) => format!("false: {}", format_code_span(expression)),
        (None, reason) => escape_cell(reason.as_deref().unwrap_or_default()),
    }
}

fn format_reproduction_command(claim: &ClaimResult, is_built_in: fn(&str) -> bool) -> String {
    let (suite, name) = claim.split_id();
    let file = claim.location.rsplitn(3, ':').last().unwrap_or_default();
    let target = format!("{}/{name}", if is_built_in(suite) { suite } else { file });
    let harness = match claim.harness.strip_suffix("@local") {
        Some(name) if PINS.contains_key(name) => format!("{name} --harness-bin PATH"),
        Some(_) => "DRIVER".to_owned(),
        None => quote_for_shell(&claim.harness),
    };
    format!("verify {} --harness {harness}", quote_for_shell(&target))
}

fn quote_for_shell(argument: &str) -> String {
    let is_safe = argument.chars().all(|c| c.is_ascii_alphanumeric() || "-_./@".contains(c));
    if is_safe { argument.to_owned() } else { format!("'{}'", argument.replace('\'', r"'\''")) }
}
