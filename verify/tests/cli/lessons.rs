//! Scaffolding, selection and watching of lessons. The `check-kit` binary verifies their contents.

use std::io::{BufRead, BufReader};
use std::process::Stdio;

use keyless_test_support::{run_command, run_required_tool, send_signal};
use rustix::process::Signal;
use serde_json::Value;

use crate::support::{JsonLinesOutput, VERIFY, VerifyProject, get_repository_root};

#[test]
fn no_claim_passes_on_a_stub_harness() {
    let project = VerifyProject::new();
    project.write_executable("stub-harness", "echo 0.2.1-rc.2");
    let claims =
        project.run_verify(&["--json", "--harness-bin", "./stub-harness"]).assert_exit_code(3).parse_records("claim");
    assert!(claims.len() >= 75);
    let unexpected_claims: Vec<_> =
        claims.iter().filter(|claim| claim["outcome"] != "fail" && claim["outcome"] != "error").collect();
    assert_eq!(unexpected_claims, Vec::<&Value>::new());
    assert!(claims.iter().all(|claim| claim["harness"] == "dsh@local"));
}

#[test]
fn init_writes_missing_starter_files_and_keeps_existing_files() {
    let project = VerifyProject::new();
    project.run_verify(&["init", "work"]).assert_exit_code(0);
    assert_eq!(
        project.read_file("work/l2/word-count.mjs"),
        std::fs::read_to_string(get_repository_root().join("lessons/l2/word-count.mjs")).unwrap()
    );
    project.write_file("work/l2/word-count.mjs", "edited");
    std::fs::remove_file(project.resolve_path("work/l9/README.md")).unwrap();
    project.run_verify(&["init", "work"]).assert_exit_code(0);
    assert_eq!(project.read_file("work/l2/word-count.mjs"), "edited");
    assert!(project.resolve_path("work/l9/README.md").is_file());
}

#[test]
fn watch_fails_on_the_starter_and_passes_after_the_solution_is_saved() {
    let project = VerifyProject::new();
    project.run_verify(&["init", "work"]).assert_exit_code(0);
    let mut command = project.build_verify_command(&["l2/scripted-call", "--from", "work", "--watch", "--json"]);
    let mut watcher = command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    let lines = BufReader::new(watcher.stdout.take().unwrap()).lines();
    let mut claims =
        lines.map(|line| serde_json::from_str::<Value>(&line.unwrap()).unwrap()).filter(|line| line["type"] == "claim");

    let starter_result = claims.next().unwrap();
    for entry in std::fs::read_dir(get_repository_root().join("solutions/l2")).unwrap().map(Result::unwrap) {
        std::fs::copy(entry.path(), project.resolve_path("work/l2").join(entry.file_name())).unwrap();
    }
    let solution_result = claims.next().unwrap();
    send_signal(&watcher, Signal::INT);
    assert_eq!(watcher.wait().unwrap().code(), Some(130));
    assert!(starter_result["outcome"] == "fail" && starter_result["hint"].is_string(), "{starter_result:#}");
    assert_eq!(solution_result["outcome"], "pass", "{solution_result:#}");
}

#[test]
fn lesson_symlinks_select_their_lesson() {
    let project = VerifyProject::new();
    project.write_executable("stub-harness", "true");
    let mut links_script = project.build_command(get_repository_root().join("scripts/links"), &[]);
    run_required_tool(links_script.arg(project.resolve_path("bin")).arg(VERIFY), "a shell");
    for lesson in ["l1", "l9"] {
        let link = project.resolve_path(&format!("bin/verify-{lesson}"));
        let command = project.build_command(link, &["--json", "--harness-bin", "./stub-harness"]);
        let claims = run_command(command).parse_records("claim");
        assert!(!claims.is_empty() && claims.iter().all(|claim| claim["id"].as_str().unwrap().starts_with(lesson)));
    }
}

#[test]
fn lesson_uses_and_lists_the_files_of_the_enclosing_course_directory() {
    let project = VerifyProject::new();
    project.run_verify(&["init", "course"]).assert_exit_code(0);
    let run_in_directory = |directory: &str, arguments: &[&str]| {
        let mut command = project.build_verify_command(&[&["l3/service-consumed"], arguments].concat());
        command.current_dir(project.resolve_path(directory));
        run_command(command)
    };
    let claim = run_in_directory("course", &["--json"]).assert_exit_code(1).find_result("service-consumed");
    assert_eq!(claim["sources"], serde_json::json!(["l3/clock.mjs", "l3/desk.mjs", "l3/offices.patch.yml"]));
    let subdirectory_output = run_in_directory("course/l3", &[]).assert_exit_code(1);
    assert!(
        subdirectory_output.stdout.lines().any(|line| line == "l3 ran clock.mjs, desk.mjs, offices.patch.yml."),
        "{subdirectory_output:?}"
    );
    assert!(
        run_in_directory(".", &[])
            .assert_exit_code(0)
            .stdout
            .lines()
            .any(|line| line.starts_with("l3 ran the solutions in "))
    );
    std::fs::remove_dir_all(project.resolve_path("course/l3")).unwrap();
    run_in_directory("course", &[]).assert_exit_code(2);
}
