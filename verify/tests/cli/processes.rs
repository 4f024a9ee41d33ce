//! No harness process outlives its scenario, however the harness or `verify` exits.

use std::process::Stdio;

use keyless_test_support::{send_signal, wait_until};
use rustix::process::{Pid, Signal, test_kill_process};

use crate::support::{JsonLinesOutput, VerifyProject};

/// Creates a project whose harness spawns a detached child that inherits its pipes, then runs `last_command`.
fn build_project_with_detached_child(step: &str, timeout: u32, last_command: &str) -> VerifyProject {
    let project = VerifyProject::from_scenarios(&format!(
        r#"
  s:
    timeout: {timeout}
    steps:
      - {step}: {{id: turn, mode: serve, args: ['exec "{{{{ src }}}}/harness"']}}
    claims:
      c: {{says: It ends., expect: [turn.exit == 0]}}
sources: [harness]
"#
    ));
    let pid_file = project.resolve_path("pids").display().to_string();
    let script = format!(
        "trap '' TERM\nsetsid sleep 600 &\necho $$ $! >'{pid_file}.new'\nmv '{pid_file}.new' '{pid_file}'\necho ready now\n{last_command}"
    );
    project.write_executable("harness", &script);
    project
}

fn count_live_processes(project: &VerifyProject) -> usize {
    let pids: Vec<_> =
        project.read_file("pids").split_whitespace().map(|pid| Pid::from_raw(pid.parse().unwrap()).unwrap()).collect();
    assert_eq!(pids.len(), 2);
    pids.into_iter().filter(|&pid| test_kill_process(pid).is_ok()).count()
}

#[test]
fn detached_child_that_inherits_the_pipes_is_killed_when_its_parent_exits() {
    let project = build_project_with_detached_child("run", 300, "exit 0");
    project.run_checks().assert_exit_code(0);
    assert_eq!(count_live_processes(&project), 0);
}

#[test]
fn timeout_kills_a_harness_that_hangs_or_ignores_sigterm() {
    for (step, expected_reason) in [
        ("run", "step `turn`: scenario exceeded `timeout`"),
        ("start", "stopping `turn` with SIGTERM after the last step: scenario exceeded `timeout`"),
    ] {
        let project = build_project_with_detached_child(step, 4, "wait");
        project.run_checks().assert_exit_code(3).assert_outcome("c", "error", expected_reason);
        assert_eq!(count_live_processes(&project), 0);
    }
}

#[test]
fn output_over_the_limit_is_an_error() {
    let project = build_project_with_detached_child("run", 300, "exec yes");
    project.run_checks().assert_exit_code(3).assert_outcome("c", "error", "output exceeded 32 MiB");
    assert_eq!(count_live_processes(&project), 0);
}

#[test]
fn signal_to_verify_kills_the_process_tree() {
    for (signal, expected_exit_code) in [(Signal::INT, Some(130)), (Signal::TERM, Some(130)), (Signal::KILL, None)] {
        let project = build_project_with_detached_child("run", 300, "wait");
        let mut child =
            project.build_verify_command(&["c.yaml"]).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
        wait_until("the harness starts", || project.resolve_path("pids").exists());
        assert_eq!(count_live_processes(&project), 2);
        send_signal(&child, signal);
        assert_eq!(child.wait().unwrap().code(), expected_exit_code);
        if expected_exit_code.is_some() {
            assert_eq!(count_live_processes(&project), 0);
            assert_eq!(std::fs::read_dir(project.resolve_path("tmp")).unwrap().count(), 0);
        }
        wait_until("all processes exit", || count_live_processes(&project) == 0);
    }
}

#[test]
fn network_is_loopback_only_unless_host_is_requested() {
    let project = VerifyProject::from_scenarios(
        r#"
  s:
    steps: [run: {id: turn, args: ['readlink /proc/self/ns/net; tail -n +3 /proc/net/dev | cut -d: -f1 | tr -d " "']}]
    claims:
      c: {says: It runs., expect: [turn.exit == 0], observe: {lines: lines(turn.stdout)}}
"#,
    );
    let test_namespace = std::fs::read_link("/proc/self/ns/net").unwrap().display().to_string();
    let host_result =
        project.run_verify(&["c.yaml", "--json", "--network", "host"]).assert_exit_code(0).find_result("c");
    assert_eq!(
        (&host_result["offline"], &host_result["observed"]["lines"][0]),
        (&false.into(), &test_namespace.as_str().into())
    );
    let default_result = project.run_checks().assert_exit_code(0).find_result("c");
    assert_eq!(default_result["offline"], true, "cannot create a network namespace; see `verify doctor`");
    assert_ne!(default_result["observed"]["lines"][0], test_namespace);
    assert!(default_result["observed"]["lines"].as_array().unwrap().contains(&"lo".into()));
}
