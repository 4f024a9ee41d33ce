//! Third-party mock providers, installed under `target/` and configured to return `REPLY`.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::Result;
use serde_json::json;

use crate::context::{BenchContext, get_repository_root};
use crate::process;
use crate::workload::{DELTA_CHARACTERS, REPLY};

const DSH_START_SCRIPT: &str = r#"
import { startMockLlmServer } from "@deepseek-ai/dsh-llm-mock-server";
const [successText, chunkSize, port] = process.argv.slice(1);
await startMockLlmServer({
  host: "127.0.0.1", port: Number(port), sequence: ["success"], repeatLast: true,
  successText, chunkSize: Number(chunkSize), chunkDelayMs: 0,
});"#;

/// A third-party mock provider.
#[derive(Clone, Copy)]
pub enum Peer {
    Aimock,
    Dsh,
    /// Licensed under the AGPL, so it is executed but never linked.
    Llmposter,
}

impl Peer {
    /// Every peer, in the order of the table rows.
    pub const ALL: [Self; 3] = [Self::Aimock, Self::Dsh, Self::Llmposter];

    /// Returns the package name and version.
    fn get_pin(self) -> (&'static str, &'static str) {
        match self {
            Self::Aimock => ("@copilotkit/aimock", "1.60.0"),
            Self::Dsh => ("@deepseek-ai/dsh-llm-mock-server", "0.0.1-rc.1"),
            Self::Llmposter => ("llmposter", "0.5.0"),
        }
    }

    /// Returns the unscoped package name and the version.
    pub fn format_name(self) -> String {
        let (package, version) = self.get_pin();
        format!("{} {version}", package.split_once('/').map_or(package, |(_, unscoped)| unscoped))
    }

    fn get_install_directory(self) -> PathBuf {
        get_repository_root().join("target/bench").join(self.format_name().replace(' ', "-"))
    }

    /// Installs the package, unless it is already installed.
    pub fn install_package(self) -> Result<()> {
        let ((package, version), directory) = (self.get_pin(), self.get_install_directory());
        let marker_file = directory.join("installed");
        if marker_file.exists() {
            return Ok(());
        }
        eprintln!("installing {}", self.format_name());
        fs::create_dir_all(&directory)?;
        let (program, args): (_, &[_]) = match self {
            Self::Llmposter => ("cargo", &["--locked", "--root"]),
            _ => ("npm", &["--ignore-scripts", "--no-audit", "--no-fund", "--prefix"]),
        };
        process::capture_stdout(
            Command::new(program).args(["install", &format!("{package}@{version}")]).args(args).arg(directory),
        )?;
        Ok(fs::write(marker_file, "")?)
    }

    /// Returns the server command. The caller appends the port.
    pub fn build_command(self, context: &BenchContext) -> Result<Command> {
        let (directory, chunk_size) = (self.get_install_directory(), DELTA_CHARACTERS.to_string());
        let mut command = match self {
            Self::Llmposter => Command::new(directory.join("bin/llmposter")),
            _ => Command::new("node"),
        };
        match self {
            Self::Aimock => {
                let fixtures = json!({"fixtures": [{"match": {}, "response": {"content": REPLY}}]});
                command.arg(Path::new("node_modules").join(self.get_pin().0).join("dist/cli.js"));
                command.arg("-f").arg(context.write_file("aimock.json", fixtures.to_string())?);
                command.args(["-c", &chunk_size, "--log-level", "silent", "-h", "127.0.0.1", "-p"])
            }
            Self::Dsh => command.args(["--input-type=module", "--eval", DSH_START_SCRIPT, REPLY, &chunk_size]),
            Self::Llmposter => {
                let streaming = json!({"latency": 0, "chunk_size": DELTA_CHARACTERS});
                let fixtures = json!({"fixtures": [{"response": {"content": REPLY}, "streaming": streaming}]});
                command.arg("--fixtures").arg(context.write_file("llmposter.yaml", fixtures.to_string())?);
                // Discards the startup message, which would be interleaved with the tables.
                command.stderr(Stdio::null()).args(["--bind", "127.0.0.1", "--port"])
            }
        }
        .current_dir(directory);
        Ok(command)
    }
}
