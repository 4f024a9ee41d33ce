//! The examples and tables in `docs/`.

use keyless_mock::Behaviour;

use crate::support::doc_examples::run_doc_examples;

#[test]
fn doc_examples_print_the_documented_output() {
    for page in ["dialects.md", "refusals.md", "mock.md", "scripts.md", "faults.md", "control-api.md"] {
        run_doc_examples(page);
    }
}

#[test]
fn every_behaviour_is_documented() {
    let page = include_str!("../../../docs/faults.md");
    for behaviour in Behaviour::ALL {
        assert!(page.contains(&format!("\n| `{}` |", behaviour.get_name())), "{behaviour:?}");
    }
}
