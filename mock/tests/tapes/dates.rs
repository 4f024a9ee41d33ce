//! Only the current date is a placeholder.

use jiff::{Timestamp, ToSpan};
use serde_json::{Value, json};

use crate::fixtures::*;

fn format_now(format: &str) -> String {
    Timestamp::now().strftime(format).to_string()
}

#[test]
fn non_current_date_must_match_exactly() {
    let project = TapeProject::from_recording(ECHO_SCRIPT, &[build_request("2028-02-29 is a valid date")]);
    let player = project.start_player(&[]);
    for date in ["2027-02-31".to_owned(), format_now("%F")] {
        assert_eq!(player.send_request(&build_request(&format!("{date} is a valid date"))).status, 400);
    }
    assert_eq!(
        player.fetch_journal()[0]["miss"]["summary"],
        json!(["a date differs, and is not the current date", "- 2028-02-29", "+ 2027-02-31"])
    );
    assert_eq!(
        player.send_request(&build_request("2028-02-29 is a valid date")).get_text(),
        "2028-02-29 is a valid date"
    );
}

#[test]
fn requests_with_different_non_current_dates_have_separate_entries() {
    let requests = ["2028-02-29", "2027-02-31"].map(|date| build_request(&format!("Is {date} valid?")));
    let player = TapeProject::from_recording(ECHO_SCRIPT, &requests).start_player(&[]);
    for request in requests.iter().rev() {
        assert_eq!(player.send_request(request).get_text(), request.prompt);
    }
    assert_eq!(player.stop_and_wait().assert_exit_code(0).stderr, "");
}

#[test]
fn labelled_date_is_a_placeholder_only_if_it_was_current_when_recorded() {
    for (label, format, live) in [
        ("<current_date>", "%F", "2031-11-30"),
        ("Today's date: ", "%a %b %d %Y", "Sun Nov 30 2031"),
        ("Today's date is ", "%A, %B %-d, %Y", "Sunday, November 30, 2031"),
        ("The current month is ", "%B %Y", "May 2031"),
        ("Current date and time: ", "%FT%TZ", "2031-11-30T01:02:03+01:00"),
    ] {
        let [current, live, fixed] = [&format_now(format), live, "2001-02-03"]
            .map(|date| build_request("hi").with_system(&format!("{label}{date}.")));
        assert_eq!(collect_misses(&[current], std::slice::from_ref(&live), &[]), [Value::Null], "{label}");
        assert_ne!(collect_misses(&[fixed], &[live], &[]), [Value::Null], "{label}");
    }
}

#[test]
fn unlabelled_current_date_matches_only_the_current_date_on_another_day() {
    let pattern = regex::Regex::new("recorded_at: .*").unwrap();
    for format in ["%F", "%FT%T.120Z", "%a %b %e %T UTC %Y", "%a, %d %b %Y %T GMT", "%-m/%-d/%Y, %-I:%M:%S %p"] {
        let now = Timestamp::now();
        let recording_time = now - (400 * 24).hours();
        let [recorded, current, other] =
            [recording_time, now, now + (99 * 24).hours()].map(|time| format!("It ran on {}.", time.strftime(format)));
        let project = TapeProject::from_recording(ECHO_SCRIPT, &[build_request(&recorded)]);
        project.write_file(
            "tape/tape.yaml",
            &pattern
                .replace(&project.read_tape(), format!("recorded_at: '{}'", recording_time.strftime("%FT%T+00:00"))),
        );
        let player = project.start_player(&[]);
        assert_eq!(player.send_request(&build_request(&other)).status, 400, "{format}");
        assert_eq!(player.send_request(&build_request(&current)).get_text(), current);
        assert_eq!(
            project.start_player(&["--exact", "date"]).send_request(&build_request(&current)).status,
            400,
            "{format}"
        );
    }
}
