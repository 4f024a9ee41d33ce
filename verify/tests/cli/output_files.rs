//! Reports never overwrite an unrelated file, and a write error never results in exit code 0.

use std::fs::{self, File};
use std::os::unix::fs::{FileTypeExt, symlink};
use std::process::Command;

use keyless_test_support::{CommandOutput, run_command};
use snapbox::str;

use crate::support::{VERIFY, VerifyProject};

fn build_passing_project() -> VerifyProject {
    VerifyProject::from_shell_script("true", "turn.exit == 0")
}

#[test]
fn report_does_not_overwrite_a_file_of_another_format() {
    let project = build_passing_project();
    let check_file = project.read_file("c.yaml");
    for name in ["a.yaml", "VERIFIED.md"] {
        project.write_file(name, &check_file);
    }
    for (arguments, expected_stderr) in [
        (
            &["--junit", "a.yaml", "c.yaml"][..],
            str![[r#"
error: a.yaml exists and is not a JUnit report; specify another output file, or delete this one

"#]],
        ),
        (
            &["--html", "a.yaml", "c.yaml"],
            str![[r#"
error: a.yaml exists and is not an HTML report of verify; specify another output file, or delete this one

"#]],
        ),
        (
            &["qualify", "--html", "a.yaml", "c.yaml"],
            str![[r#"
error: a.yaml exists and is not an HTML report of verify; specify another output file, or delete this one

"#]],
        ),
        (
            &["merge", "--junit", "a.yaml", "c.yaml"],
            str![[r#"
error: a.yaml exists and is not a JUnit report; specify another output file, or delete this one

"#]],
        ),
        (
            &["matrix", "--html", "a.yaml", "c.yaml"],
            str![[r#"
error: a.yaml exists and is not an HTML report of verify; specify another output file, or delete this one

"#]],
        ),
        (
            &["ledger", "--out", "a.yaml", "c.yaml"],
            str![[r#"
error: a.yaml exists and is not a generated ledger; specify another output file, or delete this one

"#]],
        ),
        (
            &["ledger", "c.yaml"],
            str![[r#"
error: VERIFIED.md exists and is not a generated ledger; specify another output file, or delete this one

"#]],
        ),
    ] {
        project.run_verify(arguments).assert_exit_code(2).assert_stderr_matches(expected_stderr);
        assert_eq!([project.read_file("a.yaml"), project.read_file("VERIFIED.md")], [check_file.as_str(); 2]);
    }
    project.run_verify(&["c.yaml", "--junit", "same", "--html", "./same"]).assert_exit_code(2);
}

#[test]
fn invalid_check_file_removes_previous_reports() {
    let project = build_passing_project();
    let arguments = ["c.yaml", "--html", "report.html", "--junit", "report.xml"];
    let count_reports =
        || ["report.html", "report.xml"].iter().filter(|name| project.resolve_path(name).exists()).count();
    project.run_verify(&arguments).assert_exit_code(0);
    project.run_verify(&arguments).assert_exit_code(0);
    assert_eq!(count_reports(), 2);
    project.replace_in_file("c.yaml", "steps", "stpes");
    project.run_verify(&arguments).assert_exit_code(2);
    assert_eq!(count_reports(), 0);
}

#[test]
fn report_is_written_through_a_symlink() {
    let project = build_passing_project();
    for (arguments, signature) in [
        (["c.yaml", "--junit", "link"].as_slice(), "<?xml"),
        (&["c.yaml", "--html", "link"], "<!doctype"),
        (&["ledger", "c.yaml", "--out", "link"], "# What"),
    ] {
        symlink("target", project.resolve_path("link")).unwrap();
        for _ in 0..2 {
            project.run_verify(arguments).assert_exit_code(0);
            assert!(project.resolve_path("link").is_symlink() && project.read_file("target").starts_with(signature));
        }
        ["link", "target"].iter().for_each(|name| fs::remove_file(project.resolve_path(name)).unwrap());
    }
}

#[test]
fn report_is_written_into_a_fifo_or_to_redirected_stdout() {
    let project = build_passing_project();
    let fifo = project.resolve_path("fifo");
    assert!(Command::new("mkfifo").arg(&fifo).status().unwrap().success());
    let reader = std::thread::spawn(move || fs::read_to_string(fifo).unwrap());
    project.run_verify(&["c.yaml", "--junit", "fifo"]).assert_exit_code(0);
    assert!(project.resolve_path("fifo").metadata().unwrap().file_type().is_fifo());
    assert!(reader.join().unwrap().starts_with("<?xml"));

    let mut command = project.build_verify_command(&["c.yaml", "--junit", "/dev/stdout"]);
    assert!(command.stdout(File::create(project.resolve_path("log")).unwrap()).status().unwrap().success());
    assert!(
        project.read_file("log").starts_with("pass") && project.read_file("log").trim_end().ends_with("</testsuites>")
    );
}

#[test]
fn full_stdout_exits_3_and_full_stderr_keeps_the_exit_code() {
    let project = build_passing_project();
    let open_full_device = || File::options().write(true).open("/dev/full").unwrap();
    let output = project.build_verify_command(&["c.yaml", "--json"]).stdout(open_full_device()).output().unwrap();
    CommandOutput::from(output).assert_exit_code(3).assert_stderr_matches(str![[r#"
error: cannot write to stdout: No space left on device (os error 28)

"#]]);

    let (reader, closed_pipe) = std::io::pipe().unwrap();
    drop(reader);
    assert_eq!(project.build_verify_command(&["absent.yaml"]).stderr(closed_pipe).status().unwrap().code(), Some(2));
    assert_eq!(
        project.build_verify_command(&["absent.yaml"]).stderr(open_full_device()).status().unwrap().code(),
        Some(2)
    );
}

#[test]
fn init_leaves_no_partial_file_after_a_write_error() {
    let project = VerifyProject::new();
    project.run_verify(&["init", "--plugin", "complete"]).assert_exit_code(0);
    let script = r#"trap '' XFSZ; ulimit -f 0; exec "$0" init --plugin plugin"#;
    run_command(project.build_command("sh", &["-c", script, VERIFY])).assert_exit_code(3);
    let entries = walkdir::WalkDir::new(project.resolve_path("plugin")).into_iter().map(Result::unwrap);
    assert_eq!(entries.filter(|entry| entry.file_type().is_file()).count(), 0);

    project.write_file("plugin/index.mjs", "");
    project.run_verify(&["init", "--plugin", "plugin"]).assert_exit_code(0);
    assert_eq!(project.read_file("plugin/index.mjs"), project.read_file("complete/index.mjs"));
}

#[test]
fn junit_and_ledger_escape_characters_that_their_formats_forbid() {
    let project = VerifyProject::from_scenarios(
        r#"
  s:
    steps: [run: {id: turn, args: ['printf "a\357\277\277\033[31m\0\302\233b" >&2']}]
    claims:
      c: {says: "Esc \e and nul \0.", expect: ["turn.stderr == '\e'"], observe: {stderr: turn.stderr}}
"#,
    );
    project.run_verify(&["c.yaml", "--junit", "report.xml"]).assert_exit_code(1);
    project.run_verify(&["ledger", "c.yaml"]).assert_exit_code(1);
    for name in ["report.xml", "VERIFIED.md"] {
        let text = project.read_file(name);
        assert!(text.contains(r"a\u{ffff}") && text.contains(r"Esc \"), "{text}");
        assert!(
            !text.chars().any(|character| character == '\u{ffff}' || (character.is_control() && character != '\n')),
            "{text:?}"
        );
    }
}

#[test]
fn terminal_report_escapes_ci_commands_from_a_harness() {
    let project = VerifyProject::from_shell_script("echo '::error::forged' >&2", "turn.exit == 1");
    let stdout = project.run_verify(&["c.yaml"]).assert_exit_code(1).stdout;
    let lines: Vec<_> = stdout.lines().map(str::trim).filter(|line| line.contains("forged")).collect();
    assert_eq!(lines, [r"\::error::forged"]);
}
