//! Results as a self-contained HTML report. `crates/viewer/src/js/types.d.ts` declares the types of its data.

use keyless_mock::journal::redact_entry;
use keyless_viewer::{JsonInterner, TimelineRow};
use serde_json::{Map, Value, json};

use crate::evidence::{as_array_or_empty, get_unavailable_reason};
use crate::result::{ClaimResult, MutantResult, ScenarioResult, UncoveredClaim, group_by_scenario};
use crate::template::Scope;

const REQUEST_FIELDS: [&str; 2] = ["requests", "side_requests"];

/// The data of an HTML report.
#[derive(Default)]
pub struct HtmlReport {
    interner: JsonInterner,
    scenarios: Vec<Value>,
    mutation_results: Option<Value>,
    is_matrix: bool,
}

impl HtmlReport {
    /// Creates a report of a run, with its evidence.
    pub fn from_scenarios(scenarios: &[ScenarioResult]) -> Self {
        let mut report = Self::default();
        scenarios.iter().for_each(|scenario| report.add_scenario(&scenario.claims, scenario.evidence.as_ref()));
        report
    }

    /// Creates a report from results files. Includes the evidence files that they refer to, if those exist.
    pub fn from_claims<'a>(scenarios: impl IntoIterator<Item = &'a [ClaimResult]>) -> Self {
        let mut report = Self::default();
        scenarios.into_iter().for_each(|claims| report.add_scenario(claims, read_saved_evidence(claims).as_ref()));
        report
    }

    /// Creates a report with one column for each harness.
    pub fn from_matrix(columns: &[Vec<ClaimResult>]) -> Self {
        let scenarios = columns.iter().flat_map(|claims| group_by_scenario(claims));
        Self { is_matrix: true, ..Self::from_claims(scenarios) }
    }

    /// Adds the results of mutation testing.
    pub fn with_mutants(self, mutants: &[MutantResult], uncovered: &[UncoveredClaim]) -> Self {
        let uncovered: Vec<_> = uncovered.iter().map(|claim| &claim.id).collect();
        Self { mutation_results: Some(json!({"mutants": mutants, "uncovered": uncovered})), ..self }
    }

    /// Returns the HTML document.
    pub fn render(self) -> String {
        let report =
            json!({"scenarios": self.scenarios, "qualified": self.mutation_results, "is_matrix": self.is_matrix});
        keyless_viewer::render_report(&report, &self.interner)
    }

    fn add_scenario(&mut self, claims: &[ClaimResult], evidence: Option<&Scope>) {
        let steps = evidence.map(|evidence| {
            // Every scenario variable except `harness` is a string, so each other object is the evidence of a step.
            let steps = evidence.iter().filter(|(name, value)| value.is_object() && *name != "harness");
            steps.map(|(id, evidence)| self.serialize_step(id, evidence)).collect::<Vec<_>>()
        });
        self.scenarios.push(json!({"claims": claims, "steps": steps}));
    }

    fn serialize_step(&mut self, id: &str, evidence: &Value) -> Value {
        let mut entries: Vec<_> = REQUEST_FIELDS.iter().flat_map(|field| as_array_or_empty(&evidence[field])).collect();
        entries.sort_by_key(|entry| entry["id"].as_u64());
        let requests = evidence["requests"].is_array().then(|| {
            let serialize_request = |entry| {
                let entry = prepare_entry(entry);
                json!({"row": TimelineRow::from_entry(&entry), "entry": self.interner.intern(&entry)})
            };
            entries.into_iter().map(serialize_request).collect::<Vec<_>>()
        });
        // The viewer expands a step's evidence at once, but each request on demand.
        let fields = evidence.as_object().into_iter().flatten();
        let other_fields: Map<_, _> = fields
            .filter(|(name, value)| !(REQUEST_FIELDS.contains(&name.as_str()) && value.is_array()))
            .map(|(name, value)| (name.clone(), redact_snapshot(value.clone())))
            .collect();
        json!({"id": id, "evidence": self.interner.intern(&other_fields.into()), "requests": requests})
    }
}

/// Returns a request as the viewer expects it: with credentials redacted, and unavailable fields empty.
fn prepare_entry(entry: &Value) -> Value {
    let mut entry = entry.clone();
    redact_entry(&mut entry);
    for (name, empty) in [("system", json!("")), ("tools", json!([])), ("messages", json!([]))] {
        if get_unavailable_reason(&entry[name]).is_some() {
            entry[name] = empty;
        }
    }
    entry
}

/// Redacts the requests in `value`, if it is a `wait` step's copy of another step's evidence.
fn redact_snapshot(mut value: Value) -> Value {
    for field in REQUEST_FIELDS {
        value.get_mut(field).and_then(Value::as_array_mut).into_iter().flatten().for_each(redact_entry);
    }
    value
}

fn read_saved_evidence(claims: &[ClaimResult]) -> Option<Scope> {
    // A results file is untrusted, and must not be able to embed an arbitrary file in a published report.
    let path = claims.first()?.evidence.as_ref().filter(|path| path.ends_with("evidence.json") && path.is_file())?;
    serde_json::from_slice(&std::fs::read(path).ok()?).ok()
}
