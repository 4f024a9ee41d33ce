//! Queries on the output of `verify --json`.

use keyless_test_support::CommandOutput;
use serde_json::Value;

/// Output whose stdout has one JSON record per line.
pub trait JsonLinesOutput {
    /// Returns the records whose `type` is `record_type`.
    fn parse_records(&self, record_type: &str) -> Vec<Value>;

    /// Returns the claim or mutant record whose id ends in `/{name}`.
    fn find_result(&self, name: &str) -> Value;

    /// Asserts that the result `name` has `expected_outcome`, and that its reason contains `reason_fragment`.
    #[track_caller]
    fn assert_outcome(&self, name: &str, expected_outcome: &str, reason_fragment: &str) {
        let result = self.find_result(name);
        assert_eq!(result["outcome"], expected_outcome, "{result:#}");
        assert!(result["reason"].as_str().unwrap_or_default().contains(reason_fragment), "{result:#}");
    }
}

impl JsonLinesOutput for CommandOutput {
    fn parse_records(&self, record_type: &str) -> Vec<Value> {
        let records = self.stdout.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
        records.filter(|record| record["type"] == record_type).collect()
    }

    #[track_caller]
    fn find_result(&self, name: &str) -> Value {
        let mut results = self.parse_records("claim").into_iter().chain(self.parse_records("mutant"));
        results
            .find(|result| result["id"].as_str().unwrap().ends_with(&format!("/{name}")))
            .unwrap_or_else(|| panic!("no claim or mutant `{name}` in {self:?}"))
    }
}
