//! Compares the outcomes in two results files.

use console::Color;
use indexmap::{IndexMap, IndexSet};
use keyless_config::diagnostic::escape_message;

use super::terminal::format_label;
use crate::result::{ClaimOutcome, ClaimResult, ResultsFile};
use crate::text::print_line;

/// The numbers of changes that determine the exit code of `verify diff`.
pub struct DiffCounts {
    pub regressed: usize,
    pub not_comparable: usize,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Change {
    Regressed,
    Fixed,
    /// Any other change of outcome.
    Flipped,
    Added,
    NotComparable,
}

/// Prints each claim that differs between `before` and `after`, then the totals.
pub fn print_diff(before: &ResultsFile, after: &ResultsFile) -> DiffCounts {
    print_line!("A: {}\nB: {}", describe_file(before), describe_file(after));
    let mut pairs: IndexMap<&str, [Option<&ClaimResult>; 2]> = IndexMap::new();
    for (index, file) in [before, after].into_iter().enumerate() {
        file.claims.iter().for_each(|claim| pairs.entry(&claim.id).or_default()[index] = Some(claim));
    }
    let changes: Vec<_> = pairs.iter().filter_map(|(id, pair)| Some((id, classify_change(*pair)?))).collect();
    for (id, (change, detail)) in &changes {
        let (label, color) = match change {
            Change::Regressed => ("REGRESSED", Color::Red),
            Change::Fixed => ("fixed", Color::Green),
            Change::Flipped => ("flipped", Color::Yellow),
            Change::Added => ("added", Color::Yellow),
            Change::NotComparable => ("not comparable", Color::Red),
        };
        print_line!("{} {}  {detail}", format_label(&format!("{label:<14}"), color), escape_message(id));
    }

    let count_changes = |kind| changes.iter().filter(|(_, (change, _))| *change == kind).count();
    let [regressed, fixed, not_comparable] =
        [Change::Regressed, Change::Fixed, Change::NotComparable].map(count_changes);
    let unchanged = pairs.len() - changes.len();
    print_line!("{regressed} regressed, {fixed} fixed, {unchanged} unchanged, {not_comparable} not comparable");
    DiffCounts { regressed, not_comparable }
}

fn describe_file(file: &ResultsFile) -> String {
    let harnesses: IndexSet<_> = file.claims.iter().map(|claim| claim.harness.as_str()).collect();
    escape_message(&format!("{} claims on {}", file.claims.len(), Vec::from_iter(harnesses).join(" and ")))
}

/// Returns the change between two results of one claim, with a description, or `None` if there is no change.
fn classify_change(pair: [Option<&ClaimResult>; 2]) -> Option<(Change, String)> {
    let (before, after) = match pair {
        [Some(before), Some(after)] => (before, after),
        [None, after] => return Some((Change::Added, after?.outcome.as_str().to_owned())),
        [_, None] => return Some((Change::NotComparable, "only A has it".to_owned())),
    };
    let transition = format!("{} → {}", before.outcome.as_str(), after.outcome.as_str());
    if before.definition != after.definition {
        return Some((Change::NotComparable, format!("the claim or its scenario was rewritten ({transition})")));
    }
    let change = match (before.outcome, after.outcome) {
        (before, after) if before == after => return None,
        // Pass to skip is a regression, and so is any new error, because the claim is no longer evaluated.
        (ClaimOutcome::Pass, _) | (_, ClaimOutcome::Error) => Change::Regressed,
        (ClaimOutcome::Fail | ClaimOutcome::Error, ClaimOutcome::Pass) => Change::Fixed,
        _ => Change::Flipped,
    };
    Some((change, transition))
}
