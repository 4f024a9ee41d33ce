//! Runs the lessons' solutions, mutants and starters, and compares the ledger with the results.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::Result;
use keyless_verify::internal::ledger::{self, LedgerInput};
use keyless_verify::internal::{
    ClaimOutcome, RunOptions, Runner, SUPERVISOR_NAME, ScenarioResult, Selection, find_uncovered_claims, iter_claims,
    list_processes, run_mutants, select_targets, terminal,
};
use walkdir::WalkDir;

use crate::reporter::{Reporter, print_text};

const LEDGER_CHECK: &str = "the ledger is current";
const PROCESS_CHECK: &str = "no harness process has leaked";

/// Checks `lessons`, whose sources are the solutions in the checkout at `root`.
pub fn check_lessons(root: &Path, lessons: &Selection, reporter: &mut Reporter) -> Result<()> {
    reporter.report_check("the lessons are complete", Ok(check_completeness(lessons)));
    let uncovered = find_uncovered_claims(&lessons.scenarios).into_iter().map(|claim| format!("{} has none", claim.id));
    reporter.report_check("every claim has a mutant", Ok(uncovered.collect()));

    let runner = Runner::prepare(&lessons.scenarios, &RunOptions::default())?;
    let solution_results = runner.run_scenarios(&lessons.scenarios, |scenario| {
        scenario.claims.iter().for_each(|claim| reporter.counts.add_outcome(claim.outcome));
        print_text(&terminal::format_claims(&scenario.claims));
    })?;
    let skipped_ids: Vec<_> = iter_claims(&solution_results)
        .filter(|claim| claim.outcome == ClaimOutcome::Skip)
        .map(|claim| &claim.id)
        .collect();
    let mutants = run_mutants(&runner, &lessons.scenarios, &solution_results, |mutant| {
        reporter.counts.add_outcome(if mutant.is_caught() {
            ClaimOutcome::Pass
        } else if mutant.breaks.iter().any(|id| skipped_ids.contains(&id)) {
            ClaimOutcome::Skip
        } else {
            ClaimOutcome::Fail
        });
        print_text(&terminal::format_mutant(mutant));
    })?;
    let starter_results = check_starters(root, &runner, reporter)?;

    if skipped_ids.is_empty() {
        let input = LedgerInput { selection: lessons, scenarios: &solution_results, mutants: &mutants };
        let diff = ledger::diff_ledger(&root.join(ledger::FILE_NAME), &ledger::render_ledger(&input)?);
        reporter.report_check(LEDGER_CHECK, diff.map(Vec::from_iter));
    } else {
        reporter.report_outcome(LEDGER_CHECK, ClaimOutcome::Skip, "some claims were skipped");
    }
    if cfg!(target_os = "linux") {
        reporter
            .report_check(PROCESS_CHECK, Ok(find_leaked_processes(solution_results.iter().chain(&starter_results))));
    } else {
        reporter.report_outcome(PROCESS_CHECK, ClaimOutcome::Skip, "only Linux lists processes in /proc");
    }
    Ok(())
}

/// Checks that solutions and starters have the same paths, and that every claim has `hint` and `observe`.
fn check_completeness(lessons: &Selection) -> Vec<String> {
    let mut violations = Vec::new();
    for suite in &lessons.suites {
        let sources: Vec<&str> = suite.file.sources.iter().map(|source| source.as_str()).collect();
        let (starters, solutions) =
            (list_files(suite.get_directory(), &sources), list_files(&suite.source_directory, &[""]));
        for path in starters.symmetric_difference(&solutions) {
            violations.push(format!("{}: {} must be both a starter and a solution", suite.name, path.display()));
        }
    }
    for selected in &lessons.scenarios {
        for (_, claim) in selected.iter_claims().filter(|(_, claim)| claim.hint.is_none() || claim.observe.is_empty()) {
            violations.push(format!(
                "{}: a lesson's claim requires `hint` and `observe`",
                selected.suite.format_location(claim)
            ));
        }
    }
    violations
}

/// Returns the files at or under `subpaths` of `root`, relative to `root`.
fn list_files(root: &Path, subpaths: &[&str]) -> BTreeSet<PathBuf> {
    let entries = subpaths.iter().flat_map(|subpath| WalkDir::new(root.join(subpath))).flatten();
    let files = entries.filter(|entry| entry.file_type().is_file());
    files.filter_map(|entry| Some(entry.path().strip_prefix(root).ok()?.to_owned())).collect()
}

/// Checks that each lesson has a claim that is false on its starters. Stops at the first such scenario of a lesson.
fn check_starters(root: &Path, runner: &Runner, reporter: &mut Reporter) -> Result<Vec<ScenarioResult>> {
    let starters = select_targets(&[], Some(&root.join("lessons")))?;
    let list_scenarios =
        |name: &str| Vec::from_iter(starters.scenarios.iter().filter(|selected| selected.suite.name == name));
    let mut pending_lessons: Vec<_> =
        starters.suites.iter().map(|suite| (&suite.name, list_scenarios(&suite.name).into_iter())).collect();
    let mut results = Vec::new();
    loop {
        let batch: Vec<_> = pending_lessons.iter_mut().filter_map(|(_, scenarios)| scenarios.next().cloned()).collect();
        if batch.is_empty() {
            break;
        }
        results.extend(runner.run_failing_scenarios(&batch)?);
        pending_lessons.retain(|(lesson, _)| {
            let false_claim = iter_claims(&results).find(|claim| claim.is_false() && claim.split_id().0 == *lesson);
            if let Some(claim) = false_claim {
                reporter.report_outcome(&format!("{lesson}'s starters fail {}", claim.id), ClaimOutcome::Pass, "");
            }
            false_claim.is_none()
        });
    }
    for (lesson, _) in pending_lessons {
        let is_skipped =
            iter_claims(&results).all(|claim| claim.split_id().0 != lesson || claim.outcome == ClaimOutcome::Skip);
        let outcome = if is_skipped { ClaimOutcome::Skip } else { ClaimOutcome::Fail };
        reporter.report_outcome(&format!("{lesson}'s starters fail"), outcome, "no claim is false on them");
    }
    Ok(results)
}

/// Returns the running supervisors of this process, and the processes whose `HOME` belongs to one of `scenarios`.
fn find_leaked_processes<'a>(scenarios: impl Iterator<Item = &'a ScenarioResult>) -> Vec<String> {
    let homes = scenarios.filter_map(|scenario| scenario.evidence.as_ref()?["home"].as_str());
    let mut patterns: Vec<_> = homes.map(|home| format!("HOME={home}\0")).collect();
    patterns.push(format!("{SUPERVISOR_NAME}\0{}\0", std::process::id()));
    let leaked = list_processes().filter_map(|(pid, directory)| {
        let read_file =
            |name| std::fs::read(directory.join(name)).map(|bytes| String::from_utf8_lossy(&bytes).into_owned()).ok();
        let (command, environment) = (read_file("cmdline")?, read_file("environ")?);
        let is_leaked = patterns.iter().any(|pattern| command.starts_with(pattern) || environment.contains(pattern));
        is_leaked.then(|| format!("{}: {}", pid.as_raw_nonzero(), command.replace('\0', " ")))
    });
    leaked.collect()
}
