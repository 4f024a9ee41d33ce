//! Results as human-readable text.

use console::{Color, style};
use indexmap::IndexSet;
use keyless_config::diagnostic::escape_message;

use crate::result::{
    ClaimOutcome, ClaimResult, MutantResult, MutantSummary, OutcomeCounts, ScenarioResult, UncoveredClaim, iter_claims,
};

const INDENT: &str = "       ";

/// Formats `text` as a bold, padded status label.
pub fn format_label(text: &str, color: Color) -> String {
    style(format!("{text:<6}")).fg(color).bold().to_string()
}

/// Formats the status label of `outcome`.
pub fn format_outcome(outcome: ClaimOutcome) -> String {
    match outcome {
        ClaimOutcome::Pass => format_label("pass", Color::Green),
        ClaimOutcome::Fail => format_label("FAIL", Color::Red),
        ClaimOutcome::Skip => format_label("skip", Color::Yellow),
        ClaimOutcome::Error => format_label("ERROR", Color::Red),
    }
}

/// Escapes `text`, and indents it to follow the first line of a result.
pub fn indent_lines(text: &str) -> String {
    escape_message(text).lines().map(|line| format!("{INDENT}{line}\n")).collect()
}

/// Formats the claims of one scenario. A reason that several share is printed once.
pub fn format_claims(claims: &[ClaimResult]) -> String {
    let mut output = String::new();
    let mut printed_reasons = IndexSet::new();
    for claim in claims {
        let description = style(escape_message(claim.description.trim())).dim();
        output += &format!("{} {}  {description}\n", format_outcome(claim.outcome), escape_message(&claim.id));
        let is_repeated = !printed_reasons.insert(&claim.reason);
        if claim.outcome != ClaimOutcome::Pass {
            let reason =
                claim.reason.as_ref().map(|reason| if is_repeated { "(for the reason above)" } else { reason });
            output += &indent_lines(&format_details(claim, reason));
        }
    }
    if let Some(path) = claims.iter().find_map(|claim| claim.evidence.as_ref()) {
        output += &indent_lines(&format!("evidence: {}", path.display()));
    }
    output
}

/// Formats the location, values and `reason` of a claim that did not pass.
pub fn format_details(claim: &ClaimResult, reason: Option<&str>) -> String {
    let mut lines = Vec::new();
    if claim.outcome != ClaimOutcome::Skip {
        lines.push(format!("at {}", claim.location));
    }
    let state = if claim.is_false() { "false" } else { "cannot evaluate" };
    lines.extend(claim.expression.iter().map(|expression| format!("{state}: {expression}")));
    lines.extend(claim.values.iter().map(|operand| format!("  {operand}")));
    lines.extend(reason.map(str::to_owned));
    for (step, tail) in &claim.stderr {
        lines.push(format!("the stderr of `{step}` ends:"));
        lines.extend(tail.lines().map(|line| format!("  {line}")));
    }
    lines.extend(claim.hint.iter().map(|hint| format!("hint: {}", hint.trim())));
    lines.join("\n")
}

/// States which files ran, on which harnesses, and with which network.
pub fn describe_run<'a>(claims: impl IntoIterator<Item = &'a ClaimResult>) -> String {
    let executed: Vec<_> = claims.into_iter().filter(|claim| claim.outcome != ClaimOutcome::Skip).collect();
    if executed.is_empty() {
        return "Nothing ran.".to_owned();
    }
    let mut lines: IndexSet<_> = executed.iter().filter_map(|claim| describe_sources(claim)).collect();
    let harnesses: IndexSet<_> = executed.iter().map(|claim| claim.harness.as_str()).collect();
    let is_offline = executed.iter().all(|claim| claim.offline);
    let network = if is_offline { "with only loopback" } else { "on this machine's network" };
    lines.insert(format!("On {}, {network}.", Vec::from_iter(harnesses).join(" and ")));
    escape_message(&Vec::from_iter(lines).join("\n"))
}

fn describe_sources(claim: &ClaimResult) -> Option<String> {
    let suite = claim.split_id().0;
    let first_source = std::path::Path::new(claim.sources.first()?);
    Some(match first_source.parent().filter(|_| claim.solutions) {
        Some(directory) => {
            format!("{suite} ran the solutions in {}; for your files, pass --from DIR.", directory.display())
        }
        None => format!("{suite} ran {}.", claim.sources.join(", ")),
    })
}

/// Formats the description and the totals of a run.
pub fn format_summary(counts: OutcomeCounts, claims: &[&ClaimResult]) -> String {
    let OutcomeCounts { passed, failed, skipped, errors } = counts;
    let errors = if errors > 0 { format!(", {errors} errors") } else { String::new() };
    format!("\n{}\n{passed} passed, {failed} failed, {skipped} skipped{errors}", describe_run(claims.iter().copied()))
}

/// Formats the verdict of `mutant` and, unless it was caught, the reason.
pub fn format_mutant(mutant: &MutantResult) -> String {
    let color = if mutant.is_caught() { Color::Green } else { Color::Red };
    let label = format_label(&format!("{:<8}", mutant.verdict.as_str()), color);
    let header =
        format!("{label} {}  breaks {}\n", escape_message(&mutant.id), escape_message(&mutant.breaks.join(", ")));
    let details = mutant.reason.as_ref().map(|reason| indent_lines(&format!("at {}\n{reason}", mutant.location)));
    header + &details.unwrap_or_default()
}

/// Formats the `uncovered` claims, then the description and the totals of a mutation run.
pub fn format_mutant_summary(
    summary: &MutantSummary,
    uncovered: &[UncoveredClaim],
    baselines: &[ScenarioResult],
) -> String {
    let label = format_label("no mutant", Color::Yellow);
    let lines: String = uncovered.iter().map(|claim| format!("{label} {}\n", escape_message(&claim.id))).collect();
    let MutantSummary { caught, missed, stale, unviable, uncovered } = summary;
    format!(
        "{lines}\n{}\n{caught} caught, {missed} missed, {stale} stale, {unviable} unviable, {uncovered} claims with no mutant",
        describe_run(iter_claims(baselines))
    )
}
