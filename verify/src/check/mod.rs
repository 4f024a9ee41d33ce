//! Check files: their format, loading and validation, the selection of claims, and claim evaluation.

mod digest;
mod evaluate;
mod format;
mod load;
mod located;
mod mutant;
mod mutation;
mod selection;
mod step;
mod suite;
mod validate;

pub use evaluate::{ClaimVerdict, evaluate_claim, evaluate_expectations};
pub use format::{CheckFile, Claim, SCENARIO_VARIABLES, Scenario};
pub use load::load_suite;
pub use located::Located;
pub use mutation::{FileEdit, Mutation};
pub use selection::{SelectedScenario, Selection};
pub use step::{
    ExecStep, GithubDelivery, HarnessStep, HttpStep, MockConfig, Patch, Retries, RpcStep, ScriptSource, Step, WriteStep,
};
pub use suite::Suite;
