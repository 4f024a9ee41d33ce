//! Harness installation with pip, and selection of a harness version.

use keyless_test_support::{run_command, run_required_tool};
use snapbox::str;

use crate::support::{JsonLinesOutput, VerifyProject};

#[test]
fn wheel_with_a_wrong_hash_is_rejected_and_not_cached() {
    let project = VerifyProject::new();
    let wheel_script = r#"
import zipfile
name = "deepseek_harness_runtime_bin-0.2.1rc2"
with zipfile.ZipFile(f"{name}-py3-none-any.whl", "w") as wheel:
    wheel.writestr(f"{name}.dist-info/METADATA", "Metadata-Version: 2.1\nName: deepseek-harness-runtime-bin\nVersion: 0.2.1rc2\n")
    wheel.writestr(f"{name}.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
    wheel.writestr(f"{name}.dist-info/RECORD", "")
"#;
    run_required_tool(&mut project.build_command("python3", &["-c", wheel_script]), "Python 3");
    project.write_executable("bin/uv", "exit 1");
    let mut command = project.build_verify_command(&["install", "dsh"]);
    command.env("KEYLESS_CACHE", project.resolve_path("cache")).env("PIP_NO_INDEX", "1").env("PIP_FIND_LINKS", ".");
    command.env("PATH", format!("{}:{}", project.resolve_path("bin").display(), std::env::var("PATH").unwrap()));
    run_command(command).assert_exit_code(3).assert_stderr_contains("DO NOT MATCH THE HASHES");
    let entries = std::fs::read_dir(project.resolve_path("cache")).unwrap().map(|entry| entry.unwrap().path());
    assert!(
        entries
            .into_iter()
            .all(|path| path.extension().is_some_and(|extension| extension == "lock" || extension == "partial"))
    );
}

#[test]
fn missing_installer_skips_claims_and_fails_doctor() {
    let project = VerifyProject::new();
    let run_without_installer = |arguments: &[&str]| {
        let mut command = project.build_verify_command(arguments);
        command.env("KEYLESS_CACHE", project.resolve_path("cache")).env("PATH", "");
        run_command(command)
    };
    run_without_installer(&["l7/usage-exact", "--json"]).assert_exit_code(97).assert_outcome(
        "usage-exact",
        "skip",
        "needs pip (for python3) or uv",
    );
    assert!(
        run_without_installer(&["doctor"])
            .assert_exit_code(3)
            .stdout
            .lines()
            .any(|line| line.starts_with("ERROR  installer"))
    );
    project.run_verify(&["doctor"]).assert_exit_code(0);
}

#[test]
fn unknown_harness_or_version_is_rejected() {
    let project = VerifyProject::new();
    project.run_verify(&["install", "dhs"]).assert_exit_code(2).assert_stderr_matches(str![[r#"
error: unknown harness `dhs`; did you mean `dsh`?

"#]]);
    project.run_verify(&["l7", "--harness", "dsh@9"]).assert_exit_code(2).assert_stderr_matches(str![[r#"
error: dsh is pinned at 0.2.1-rc.2, 0.1.5-rc.1, not 9; to use another version, pass --harness-bin

"#]]);
}
