//! The command-line arguments.

use std::ffi::OsString;
use std::net::{IpAddr, Ipv4Addr};
use std::path::PathBuf;

use clap::builder::NonEmptyStringValueParser;
use clap::{Arg, ArgAction, ArgMatches, Args, FromArgMatches, Parser, Subcommand};
use keyless_protocol::provider::HostPattern;

use crate::policy::AllowList;
use crate::problem::ProblemKind;
use crate::script::Behaviour;
use crate::settings::Settings;
use crate::tape::{self, Matching, NamedValue, Upstream, Values};

const ALLOW_ID: &str = "allow";

const EXAMPLES: &str = "\
Examples:
  mock                                   Serve every request on port 8000
  mock --script rate_limit,success       Give each conversation a 429, then a reply
  mock --script agent.yaml               Serve a script, and reload it on save
  mock run --script agent.yaml -- pytest Run tests with the SDKs pointed at the mock
  mock check agent.yaml                  Validate a script";

const RUN_EXAMPLES: &str = "\
Examples:
  mock run -- pytest
  mock run --script agent.yaml --journal requests.jsonl -- npm test";

/// A mock LLM provider: OpenAI Chat and Responses, Anthropic Messages, and Gemini
#[derive(Debug, Parser)]
#[command(name = "mock", version, after_help = EXAMPLES, args_conflicts_with_subcommands = true)]
pub(super) struct Cli {
    #[command(subcommand)]
    pub command: Option<Command>,
    #[command(flatten)]
    pub serve: ServeArgs,
}

// The subcommands.
#[derive(Debug, Subcommand)]
pub(super) enum Command {
    /// Run a command with its provider requests sent to the mock, and exit with its status
    #[command(after_help = RUN_EXAMPLES)]
    Run {
        #[command(flatten)]
        serve: Box<ServeArgs>,
        /// The command and its arguments
        #[arg(last = true, required = true, help_heading = "Arguments")]
        command: Vec<OsString>,
    },
    /// Forward requests to a real provider, and save them with its replies as a tape
    #[command(after_help = "Example:\n  mock record --tape tapes/login -- pytest")]
    Record(Box<RecordArgs>),
    /// Serve responses from a tape, with no network
    #[command(after_help = "Example:\n  mock replay --tape tapes/login -- pytest")]
    Replay(Box<ReplayArgs>),
    /// Validate tapes, or convert one to a script
    #[command(subcommand)]
    Tape(TapeCommand),
    /// Validate script files without serving them
    Check {
        #[arg(required = true, value_name = "FILE")]
        files: Vec<PathBuf>,
    },
    /// Print the JSON Schema of script files
    Schema,
    /// Print a completion script for a shell
    Completions { shell: clap_complete::Shell },
}

#[derive(Debug, Args)]
pub(super) struct ServeArgs {
    /// Behaviours such as `rate_limit,success`, or a script file [default: success]
    #[arg(long, value_name = "NAMES|FILE", long_help = format_script_help())]
    pub script: Option<String>,
    /// One behaviour for each request, in order of arrival
    #[arg(long, value_name = "NAMES", conflicts_with = "script")]
    pub sequence: Option<String>,
    /// Repeat the last behaviour of --sequence
    #[arg(long, requires = "sequence", conflicts_with = "script")]
    pub repeat_last: bool,
    #[command(flatten)]
    pub listen: ListenArgs,
    #[command(flatten)]
    pub settings: Settings,
}

// The listen address and output options of a server.
#[derive(Debug, Args)]
pub(super) struct ListenArgs {
    /// The address to listen on
    #[arg(long, default_value = "127.0.0.1", value_parser = parse_host)]
    pub host: IpAddr,
    /// The port; 0 selects a free one [default: 8000, or 0 with a command]
    #[arg(long)]
    pub port: Option<u16>,
    /// The token for the control API [default: none on loopback, otherwise random]
    #[arg(long, value_name = "TOKEN", env = "MOCK_CONTROL_TOKEN", hide_env_values = true, value_parser = NonEmptyStringValueParser::new())]
    pub control_token: Option<String>,
    /// Also intercept the command's HTTPS requests to this host, such as a gateway. Repeatable
    #[arg(long, value_name = "HOST")]
    pub intercept: Vec<HostPattern>,
    /// Do not act as the command's HTTPS proxy; only set its base-URL and key variables
    #[arg(long, conflicts_with = "intercept")]
    pub no_intercept: bool,
    /// Print only the ready line
    #[arg(long, help_heading = "Output")]
    pub quiet: bool,
    /// Write each request to this file as a JSON line when it ends
    #[arg(long, value_name = "FILE", help_heading = "Output")]
    pub journal: Option<PathBuf>,
    #[command(flatten)]
    pub policy: PolicyArgs,
}

#[derive(Debug, Args)]
pub(super) struct RecordArgs {
    /// A base URL to record from, for one provider [default: the URL that the client would use]
    #[arg(long = "upstream", value_name = "[PROVIDER=]URL")]
    pub upstreams: Vec<Upstream>,
    /// Remove the conversations that are not recorded again
    #[arg(long)]
    pub prune: bool,
    #[command(flatten)]
    pub common: TapeArgs,
}

#[derive(Debug, Args)]
pub(super) struct ReplayArgs {
    /// Allow a request more often than it was recorded, as in a load test
    #[arg(long)]
    pub repeat: bool,
    #[command(flatten)]
    pub common: TapeArgs,
}

#[derive(Debug, Args)]
pub(super) struct TapeArgs {
    /// The tape's directory
    #[arg(long, value_name = "DIR")]
    pub tape: PathBuf,
    /// Record, or replay, the provider's delays
    #[arg(long)]
    pub pace: bool,
    #[command(flatten)]
    pub listen: ListenArgs,
    /// This run's value of a placeholder [default: the mock's own cwd, home and tmp]
    #[arg(long = "value", value_name = "NAME=TEXT", help_heading = "Matching")]
    pub values: Vec<NamedValue>,
    #[command(flatten)]
    pub matching: Matching,
    /// A command to run against the mock. Without one, the mock runs until SIGINT or SIGTERM
    #[arg(last = true, help_heading = "Arguments")]
    pub command: Vec<OsString>,
}

#[derive(Debug, Subcommand)]
pub(super) enum TapeCommand {
    /// Check that tapes load, and that one client and version recorded them all
    Check {
        /// Tapes, or directories with tapes under them
        #[arg(required = true, value_name = "DIR")]
        directories: Vec<PathBuf>,
    },
    /// Print a tape as a script
    Script {
        #[arg(value_name = "DIR")]
        directory: PathBuf,
    },
}

impl TapeArgs {
    /// Returns this machine's placeholder values, overridden by `--value`.
    pub fn collect_values(&self) -> Values {
        let overrides = self.values.iter().map(|NamedValue { name, text }| (name.clone(), text.clone()));
        tape::get_machine_values().into_iter().chain(overrides).collect()
    }
}

/// `--allow`. The derived parser would consume its values, which `Settings::allow` reads afterwards.
#[derive(Debug)]
pub(super) struct PolicyArgs(pub AllowList);

impl Args for PolicyArgs {
    fn augment_args(command: clap::Command) -> clap::Command {
        let help = "Problem kinds that do not fail the run, and refusal rules to disable";
        let kinds = ProblemKind::ALL.iter().filter(|&&kind| kind != ProblemKind::Crash);
        let kind_names: Vec<_> = kinds.map(|kind| kind.get_name()).collect();
        command.arg(
            Arg::new(ALLOW_ID)
                .long(ALLOW_ID)
                .value_name("KIND|RULE")
                .action(ArgAction::Append)
                .value_delimiter(',')
                .value_parser(AllowList::parse_name)
                .help(help)
                .long_help(format!("{help}\n\nProblem kinds: {}", kind_names.join(", "))),
        )
    }

    fn augment_args_for_update(command: clap::Command) -> clap::Command {
        Self::augment_args(command)
    }
}

impl FromArgMatches for PolicyArgs {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        Ok(Self(AllowList(matches.get_many(ALLOW_ID).into_iter().flatten().cloned().collect())))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|policy| *self = policy)
    }
}

impl ListenArgs {
    /// Returns an error if an `--intercept` option would have no effect.
    pub fn validate_intercept(&self, has_command: bool) -> anyhow::Result<()> {
        for pattern in &self.intercept {
            anyhow::ensure!(
                has_command,
                "`--intercept` requires a command, because only the command trusts the mock's CA"
            );
            anyhow::ensure!(
                ![Ipv4Addr::LOCALHOST.into(), self.host].iter().any(|ip| pattern.matches_host(&ip.to_string())),
                "`--intercept {}` matches the mock's address, which is exempt from every proxy; use a host name",
                pattern.as_str()
            );
        }
        Ok(())
    }
}

fn parse_host(text: &str) -> Result<IpAddr, String> {
    match text {
        "localhost" => Ok(Ipv4Addr::LOCALHOST.into()),
        _ => text.parse().map_err(|_| "expected an IP address or `localhost`".to_owned()),
    }
}

fn format_script_help() -> String {
    let names: Vec<_> = Behaviour::ALL.iter().map(|behaviour| behaviour.get_name()).collect();
    format!(
        "A script file, or behaviours such as `rate_limit,success`: a fault is an attempt of the \
         next turn, and the last one repeats [default: success]\n\nBehaviours: {}",
        names.join(", ")
    )
}
