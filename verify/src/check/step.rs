//! The format of a scenario's steps.

use indexmap::IndexMap;
use keyless_config::yaml::JsonValue;
use keyless_config::yaml::serde_helpers::{AcceptedTypes, ShorthandVisitor};
use keyless_mock::tape::Matching;
use keyless_mock::{Script, Settings};
use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize};

use crate::expr::Expression;
use crate::process::StopSignal;
use crate::template::Template;

/// One action of a scenario.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Step {
    /// Starts the harness and waits for it to exit.
    Run(HarnessStep),
    /// Starts the harness and continues when it is ready.
    Start(HarnessStep),
    Stop(StopStep),
    Wait(WaitStep),
    Http(HttpStep),
    Rpc(RpcStep),
    Write(WriteStep),
    Exec(ExecStep),
}

/// The fields of a `run` or `start` step.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct HarnessStep {
    pub id: String,
    pub prompt: Option<Template>,
    pub script: Option<ScriptSource>,
    pub tape: Option<Template>,
    #[serde(default)]
    pub matching: Matching,
    #[serde(default)]
    pub mock: Settings,
    /// Which of the driver's command lines to use.
    #[serde(default = "get_default_mode")]
    pub mode: String,
    #[serde(default)]
    pub retries: Retries,
    #[serde(default)]
    pub patches: Vec<Patch>,
    /// The id of a session to continue.
    pub resume: Option<Template>,
    #[serde(default)]
    pub args: Vec<Template>,
    #[serde(default)]
    pub env: IndexMap<String, Template>,
    pub cwd: Option<Template>,
}

fn get_default_mode() -> String {
    "turn".to_owned()
}

/// Whether the driver shortens the harness's retries, or keeps the harness's defaults.
#[derive(Clone, Copy, Debug, Default, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Retries {
    #[default]
    Short,
    Shipped,
}

/// Runs any program in the harness's environment.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ExecStep {
    pub id: String,
    pub command: Vec<Template>,
    #[serde(default)]
    pub needs: Vec<Requirement>,
    pub script: Option<ScriptSource>,
    pub tape: Option<Template>,
    #[serde(default)]
    pub matching: Matching,
    #[serde(default)]
    pub mock: Settings,
    #[serde(default)]
    pub env: IndexMap<String, Template>,
    pub cwd: Option<Template>,
}

/// A tool that must be installed for an `exec` step.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Requirement {
    PythonSdk,
}

impl Requirement {
    /// Returns the name as it is written in a check file.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::PythonSdk => "python-sdk",
        }
    }
}

/// Signals a started harness and waits for it to exit.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct StopStep {
    pub step: String,
    #[serde(default)]
    pub signal: StopSignal,
}

/// Waits until an expression over the evidence is true.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct WaitStep {
    pub id: Option<String>,
    pub until: Expression,
}

/// Sends one HTTP request.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct HttpStep {
    pub id: Option<String>,
    pub url: Template,
    pub method: Option<String>,
    #[serde(default)]
    pub headers: IndexMap<String, Template>,
    pub body: Option<Template>,
    pub github: Option<GithubDelivery>,
}

/// GitHub's webhook headers. Without a secret the delivery is unsigned.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct GithubDelivery {
    pub event: Template,
    pub delivery: Template,
    pub secret: Option<Template>,
}

/// Sends one JSON-RPC call to a started harness's standard input.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct RpcStep {
    pub id: Option<String>,
    pub step: String,
    pub method: String,
    pub params: Option<JsonValue>,
}

/// Writes (`text`), edits (`find` and `replace`), copies or links a file.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct WriteStep {
    pub path: Template,
    pub text: Option<Template>,
    pub find: Option<Template>,
    pub replace: Option<Template>,
    pub copy: Option<Template>,
    pub link: Option<Template>,
}

/// The fields of a step that configure its mock.
#[derive(Clone, Copy)]
pub struct MockConfig<'a> {
    pub script: Option<&'a ScriptSource>,
    pub tape: Option<&'a Template>,
    pub matching: &'a Matching,
    pub settings: &'a Settings,
}

impl HarnessStep {
    /// Returns the configuration of the step's mock.
    pub fn get_mock_config(&self) -> MockConfig<'_> {
        MockConfig {
            script: self.script.as_ref(),
            tape: self.tape.as_ref(),
            matching: &self.matching,
            settings: &self.mock,
        }
    }
}

impl ExecStep {
    /// Returns the configuration of the step's mock.
    pub fn get_mock_config(&self) -> MockConfig<'_> {
        MockConfig {
            script: self.script.as_ref(),
            tape: self.tape.as_ref(),
            matching: &self.matching,
            settings: &self.mock,
        }
    }
}

impl Step {
    /// Returns the key of the step in the check file.
    pub fn get_kind(&self) -> &'static str {
        match self {
            Self::Run(_) => "run",
            Self::Start(_) => "start",
            Self::Stop(_) => "stop",
            Self::Wait(_) => "wait",
            Self::Http(_) => "http",
            Self::Rpc(_) => "rpc",
            Self::Write(_) => "write",
            Self::Exec(_) => "exec",
        }
    }

    /// Returns the name under which claims read the evidence of the step.
    pub fn get_id(&self) -> Option<&str> {
        match self {
            Self::Run(HarnessStep { id, .. })
            | Self::Start(HarnessStep { id, .. })
            | Self::Exec(ExecStep { id, .. }) => Some(id),
            Self::Wait(WaitStep { id, .. }) | Self::Http(HttpStep { id, .. }) | Self::Rpc(RpcStep { id, .. }) => {
                id.as_deref()
            }
            Self::Stop(_) | Self::Write(_) => None,
        }
    }

    /// Returns the fields of a `run` or `start` step.
    pub fn as_harness_step(&self) -> Option<&HarnessStep> {
        match self {
            Self::Run(step) | Self::Start(step) => Some(step),
            _ => None,
        }
    }

    /// Returns the mock configuration, if the step starts a mock.
    pub fn get_mock_config(&self) -> Option<MockConfig<'_>> {
        match self {
            Self::Exec(exec) => Some(exec.get_mock_config()),
            _ => self.as_harness_step().map(HarnessStep::get_mock_config),
        }
    }
}

/// Behaviour names, a script file, or a script.
#[derive(Clone, Debug, JsonSchema)]
#[serde(untagged)]
pub enum ScriptSource {
    Named(String),
    Inline(Script),
}

/// The path of an overlay under `src`, or its rows.
#[derive(Clone, Debug, JsonSchema)]
#[serde(untagged)]
pub enum Patch {
    File(Template),
    Rows(Vec<JsonValue>),
}

impl<'de> Deserialize<'de> for ScriptSource {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(ShorthandVisitor {
            expecting: "behaviour names, a script file, or a script with `rules:`",
            accepted_types: AcceptedTypes::StringOrMap,
            from_short: |name| Ok(Self::Named(name.to_owned())),
            from_long: |script| Ok(Self::Inline(script)),
        })
    }
}

impl<'de> Deserialize<'de> for Patch {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(ShorthandVisitor {
            expecting: "the path of a patch, or a list of rows (wrap a single row in a list)",
            accepted_types: AcceptedTypes::StringOrList,
            from_short: |path| Template::new(path).map(Self::File).map_err(|error| error.to_string()),
            from_long: |rows| Ok(Self::Rows(rows)),
        })
    }
}
