//! Runs the examples of a page in `docs/`, in order, in one empty directory.
//!
//! - A block fenced as `yaml file=NAME` (or any other language) is written to the file `NAME`.
//! - A `yaml` block with a top-level `rules:` key must be a valid script.
//! - In a `console` block, each `$ command` runs in bash, and its combined stdout and stderr must match the
//!   following lines. `[..]` matches any text within a line. A trailing `\` continues a command.
//! - `$ mock … &` replaces the background server. The server gets a free port, and its address is substituted for
//!   `127.0.0.1:8000` in later commands.

use std::path::Path;
use std::process::Command;

use keyless_mock::{Script, yaml};
use keyless_test_support::{Project, run_command};
use regex::Regex;

use super::process::{MOCK_BINARY, ServerProcess};

const DOCUMENTED_ADDRESS: &str = "127.0.0.1:8000";

/// Runs the examples of `docs/{page}`, which must contain at least one command.
pub fn run_doc_examples(page: &str) {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../docs").join(page);
    let markdown = std::fs::read_to_string(path).unwrap();
    let mut runner = ExampleRunner { page, project: Project::new(), server: None, command_count: 0 };
    for block in Regex::new(r"(?ms)^```([^\n]*)\n(.*?)^```$").unwrap().captures_iter(&markdown) {
        let (info_string, content) = (&block[1], &block[2]);
        if let Some((_, file_name)) = info_string.split_once(" file=") {
            runner.project.write_file(file_name, content);
        } else if info_string == "yaml" && content.lines().any(|line| line == "rules:") {
            yaml::parse::<Script>(page, content).unwrap_or_else(|error| panic!("{error}"));
        } else if info_string == "console" {
            runner.run_console_block(content);
        }
    }
    assert!(runner.command_count > 0, "{page} has no `console` example");
}

struct ExampleRunner<'a> {
    page: &'a str,
    project: Project,
    server: Option<ServerProcess>,
    command_count: usize,
}

impl ExampleRunner<'_> {
    fn run_console_block(&mut self, block: &str) {
        for example in format!("\n{}", block.replace("\\\n", "")).split("\n$ ").skip(1) {
            let (command, expected) = example.split_once('\n').unwrap_or((example, ""));
            let actual = self.run_example(command);
            let pattern = regex::escape(expected.trim_end()).replace(r"\[\.\.\]", ".*");
            assert!(
                Regex::new(&format!("^{pattern}$")).unwrap().is_match(actual.trim_end()),
                "{}: $ {command}\n--- expected\n{expected}\n--- actual\n{actual}",
                self.page
            );
            self.command_count += 1;
        }
    }

    /// Runs `command`, and returns its output with the server's address replaced by [`DOCUMENTED_ADDRESS`].
    fn run_example(&mut self, command: &str) -> String {
        if let Some(server_command) = command.strip_suffix(" &") {
            let mut shell = self.build_shell_command(&format!("exec {server_command} --port 0"));
            self.server = Some(ServerProcess::start(&mut shell).0);
            return String::new();
        }
        let address = match &self.server {
            Some(server) => server.url.trim_start_matches("http://"),
            None if command.contains(DOCUMENTED_ADDRESS) => panic!("{}: no server for `{command}`", self.page),
            None => DOCUMENTED_ADDRESS,
        };
        let script = format!("exec 2>&1; {}", command.replace(DOCUMENTED_ADDRESS, address));
        run_command(self.build_shell_command(&script)).stdout.replace(address, DOCUMENTED_ADDRESS).replace('\r', "")
    }

    fn build_shell_command(&self, script: &str) -> Command {
        let binary_directory = Path::new(MOCK_BINARY).parent().unwrap().display();
        let mut shell = self.project.build_command("bash", &["-c", script]);
        shell.env_clear().env("PATH", format!("{binary_directory}:{}", std::env::var("PATH").unwrap()));
        shell
    }
}
