//! Loading of tape files: line endings, invalid contents, limits and symlinks.

use keyless_mock::tape::Tape;
use snapbox::str;

use crate::fixtures::*;

const MINIMAL_TAPE: &str = "\
keyless_tape: 1
stamp: [agent 1.0]
values: {}
---
name: hi/1
dialect: chat
request:
- model: m
- user: hi
body: '{}'
";

#[test]
fn crlf_bom_and_trimmed_lines_do_not_change_tape() {
    let request =
        build_request("ends in blanks  \n\tand CR\r\n---\n# é").with_system(" indented\n\n").with_result("a\n\nb\n");
    let project = TapeProject::from_recording(ECHO_SCRIPT, std::slice::from_ref(&request));
    let edited_tape: String = project.read_tape().lines().map(|line| format!("{}\r\n", line.trim_end())).collect();
    project.write_file("tape/tape.yaml", &format!("\u{feff}{edited_tape}\r\n"));
    assert_eq!(project.start_player(&[]).send_request(&request).get_text(), request.prompt);
    project
        .record_requests(start_mock_upstream(ECHO_SCRIPT).url(), &[request], &[])
        .assert_exit_code(0)
        .assert_stderr_matches(str![[r#"
mock: tape: unchanged, 1 entry

"#]]);
}

#[test]
fn invalid_tape_is_rejected_with_source_location() {
    assert_eq!(Tape::parse("t", MINIMAL_TAPE).unwrap().format_client_versions(), "agent 1.0");
    let cases = [
        (
            "keyless_tape: 1",
            "keyless_tape: 3\nnews: 1",
            "t:1:1: the tape has format 3, and this mock reads formats 1 to 2",
        ),
        ("dialect:", "dialetc:", "t:6:1: unknown key `dialetc`; did you mean `dialect`?"),
        ("chat", "morse", "t:5:1: unknown dialect \"morse\""),
        ("user: hi", "same: [../../x, 1, 1]", "t:5:1: no earlier entry is named \"../../x\""),
        ("user: hi", "usr: hi", "expected `same: [ENTRY, FIRST, LAST]` or a request item"),
        ("body: '{}'", "", "t:5:1: an entry needs exactly one of `body`, `events`"),
        ("body:", "status: 302\nbody:", "cannot contain the status 302"),
        ("body:", "headers: {set-cookie: a}\nbody:", "cannot contain the header"),
        (MINIMAL_TAPE, "", "t: the tape is empty"),
    ];
    for (find, replacement, expected) in cases {
        let error = Tape::parse("t", &MINIMAL_TAPE.replace(find, replacement)).unwrap_err().to_string();
        assert!(error.contains(expected), "{error}");
    }
}

#[test]
fn tape_over_item_or_size_limit_is_rejected() {
    let doubling_entries = (2..40).map(|number| {
        let reference = format!("- same: [hi/{}, 1, {}]\n", number - 1, 1u64 << (number - 1));
        format!("---\nname: hi/{number}\ndialect: chat\nrequest:\n{reference}{reference}body: ''\n")
    });
    let error = Tape::parse("t", &(MINIMAL_TAPE.to_owned() + &doubling_entries.collect::<String>())).unwrap_err();
    assert!(error.to_string().contains("over the limit of 20000000 items"), "{error}");

    let project = TapeProject::new();
    project.write_file("tape/tape.yaml", MINIMAL_TAPE);
    std::fs::File::options()
        .write(true)
        .open(project.resolve_path("tape/tape.yaml"))
        .unwrap()
        .set_len(1 << 30)
        .unwrap();
    project.run_mock(&["replay", "--tape", "tape"]).assert_exit_code(2).assert_stderr_matches(str![[r#"
error: tape/tape.yaml: the file is over the limit of 256 MB

"#]]);
}

#[test]
fn symlinked_or_missing_tape_is_rejected() {
    let project = TapeProject::new();
    project.write_file("outside.yaml", MINIMAL_TAPE);
    std::fs::create_dir(project.resolve_path("tape")).unwrap();
    std::os::unix::fs::symlink("../outside.yaml", project.resolve_path("tape/tape.yaml")).unwrap();
    project.run_mock(&["replay", "--tape", "tape"]).assert_exit_code(2).assert_stderr_matches(str![[r#"
error: tape/tape.yaml: a tape must be a regular file, not a link or a directory

"#]]);
    let upstream = start_mock_upstream(ECHO_SCRIPT);
    project
        .run_mock(&["record", "--tape", "tape", "--upstream", upstream.url()])
        .assert_exit_code(2)
        .assert_stderr_matches(str![[r#"
error: cannot record to tape: the directory is not empty and is not a tape; choose a new directory

"#]]);
    project.run_mock(&["replay", "--tape", "absent"]).assert_exit_code(2).assert_stderr_matches(str![[r#"
error: absent: there is no tape here (tape.yaml: No such file or directory (os error [..])); `mock record` creates one

"#]]);
}

#[test]
fn check_rejects_mixed_client_versions() {
    let project = TapeProject::new();
    project.write_file("tapes/a/tape.yaml", MINIMAL_TAPE);
    project.write_file("tapes/deep/b/tape.yaml", MINIMAL_TAPE);
    let expected_stdout = "tapes/a: 1 entry, recorded with agent 1.0\ntapes/deep/b: 1 entry, recorded with agent 1.0\n";
    assert_eq!(project.run_mock(&["tape", "check", "tapes"]).assert_exit_code(0).stdout, expected_stdout);
    project.write_file("tapes/c/tape.yaml", &MINIMAL_TAPE.replace("1.0", "1.1"));
    project.run_mock(&["tape", "check", "tapes"]).assert_exit_code(1).assert_stderr_matches(str![[r#"
error: the tapes have mixed stamps; record the stale ones again
  agent 1.0: tapes/a, tapes/deep/b
  agent 1.1: tapes/c

"#]]);
    project.write_file("tapes/c/tape.yaml", "<<<<<<< HEAD");
    project.run_mock(&["tape", "check", "tapes/a", "tapes/c"]).assert_exit_code(2).assert_stderr_matches(str![[r#"
error: tapes/c/tape.yaml:1:1: expected a map
 1 | <<<<<<< HEAD
   | ^

"#]]);
    project.write_file("empty/notes.txt", "");
    project.run_mock(&["tape", "check", "empty"]).assert_exit_code(2).assert_stderr_matches(str![[r#"
error: there is no tape in empty

"#]]);
}
