//! Finds the plugins and patches that dsh did not apply. It continues after each of them, and ignores some silently.

use std::collections::HashMap;
use std::path::PathBuf;

use serde::Deserialize;

use crate::evidence::{as_array_or_empty, as_str_or_empty};
use crate::harness::adapters::common::static_regex;
use crate::harness::load_failure::{LoadFailure, StepOutput};

/// The fields of a patch that determine whether it applies.
#[derive(Debug, Deserialize)]
struct PatchRow {
    id: Option<String>,
    name: Option<String>,
    insert: Option<Vec<PatchRow>>,
}

/// Returns the failures in stderr and in the observer's report, and the patches that dsh ignored.
pub fn find_load_failures(output: &StepOutput) -> Vec<LoadFailure> {
    let patches = read_patches(output);
    let rejected_pattern = static_regex!(
        r#"(?m)^dsh: (?:disabling profile plugin row|skipping profile bundle) "(?<id>[^"]+)": (?<reason>.*?)(?:\. Running it.*)?$"#
    );
    let dump_pattern = static_regex!(r#"(?m)^dsh: \[.*\] (?<reason>patch(?: insert)?: [^"\n]*(?:"(?<id>[^"]+)".*)?)$"#);
    let fatal_pattern =
        static_regex!(r"(?m)^Error: dsh: plugin tree failed to load: .* entry (?<id>\S+) \(\S+\): (?<reason>.*)");
    let mut failures = find_inactive_rows(output.stderr, &patches);
    failures.extend(
        [rejected_pattern, dump_pattern, fatal_pattern]
            .into_iter()
            .flat_map(|pattern| output.match_stderr(pattern, "patch")),
    );
    failures.extend(output.iter_observed_failures().chain(find_ignored_patches(output, &patches)));
    failures
}

/// Parses the warning that lists the rows that did not activate.
fn find_inactive_rows(stderr: &str, patches: &[PatchRow]) -> Vec<LoadFailure> {
    let warnings = static_regex!("dsh: warning: ([0-9]+) entr(?:y|ies) did not activate").captures_iter(stderr);
    let rows = warnings.flat_map(|warning| {
        let listed_rows =
            static_regex!(r"(?m)^(\S.*?) \((\S+)\): (.*)").captures_iter(&stderr[warning.get_match().end()..]);
        listed_rows.take(warning[1].parse().unwrap_or(0)).map(|row| row.extract().1)
    });
    // The wheel omits dependencies of some default rows, so those fail in every run of the web profile.
    let is_packaging_defect = |[id, module, reason]: &[&str; 3]| {
        let mut patched_rows = patches.iter().flat_map(|patch| patch.insert.iter().flatten().chain([patch]));
        static_regex!("Cannot find package '[^']+' imported from /snapshot/").is_match(reason)
            && !patched_rows.any(|row| row.id.as_deref() == Some(id) || row.name.as_deref() == Some(module))
    };
    rows.filter(|row| !is_packaging_defect(row)).map(|[id, _, reason]| LoadFailure::new(id, reason)).collect()
}

/// Returns the user's patches in the order in which dsh applies them. dsh itself exits on a file that does not parse.
fn read_patches(output: &StepOutput) -> Vec<PatchRow> {
    let list_values = |option: &'static str| {
        let separate_values =
            output.args.array_windows().filter(move |[name, _]| name == option).map(|[_, value]| &**value);
        separate_values.chain(output.args.iter().filter_map(move |arg| arg.strip_prefix(option)?.strip_prefix('=')))
    };
    let dsh_home = output.home.join(".dsh");
    let directories =
        list_values("--profile").map(|name| dsh_home.join("profiles").join(name)).chain([dsh_home.clone()]);
    let paths = directories.map(|directory| directory.join("cordis.patch.yml"));
    let paths: Vec<PathBuf> = paths.chain(list_values("--patch").map(|path| output.cwd.join(path))).collect();
    // Patches may have `!!js` tags, which the reader of check files rejects.
    let parse_file = |path| serde_saphyr::from_str::<Vec<PatchRow>>(&std::fs::read_to_string(path).ok()?).ok();
    paths.iter().filter_map(parse_file).flatten().collect()
}

/// Compares `patches` with the rows that the observer listed. dsh drops a patch whose target does not exist yet.
fn find_ignored_patches(output: &StepOutput, patches: &[PatchRow]) -> Vec<LoadFailure> {
    let Some(report) = output.diagnostics.iter().find(|line| line["rows"].is_array()) else { return Vec::new() };
    let rows: HashMap<_, _> =
        as_array_or_empty(&report["rows"]).iter().map(|row| (as_str_or_empty(&row["id"]), row)).collect();
    let is_inserted_by = |patches: &[PatchRow], id: &str| {
        patches.iter().flat_map(|patch| patch.insert.iter().flatten()).any(|row| row.id.as_deref() == Some(id))
    };
    let check_patch = |(index, patch): (usize, &PatchRow)| {
        let Some(id) = patch.id.as_deref() else {
            return patch.insert.is_none().then(|| LoadFailure::new("patch", "a patch has neither `id` nor `insert`"));
        };
        let reason = match (rows.get(id), &patch.name) {
            (None, _) => {
                let hint = keyless_config::suggestion::suggest_closest_match(id, rows.keys().copied())
                    .unwrap_or_else(|| "put a new row under `insert`".to_owned());
                format!("the patch was ignored, because no row has this id; {hint}")
            }
            _ if is_inserted_by(&patches[index..], id) && !is_inserted_by(&patches[..index], id) => {
                "the patch was ignored, because it comes before the `insert` of its row".to_owned()
            }
            (Some(row), _) if patch.insert.is_some() && row["group"] != true => {
                "the `insert` was ignored, because this row is not a group".to_owned()
            }
            (Some(row), Some(name))
                if patch.insert.is_none() && !name.starts_with(['.', '/']) && row["name"] != **name =>
            {
                format!("the patch was ignored, because the row's name is {}", row["name"])
            }
            _ => return None,
        };
        Some(LoadFailure::new(id, &reason))
    };
    patches.iter().enumerate().filter_map(check_patch).collect()
}
