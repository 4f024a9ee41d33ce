//! The server-sent events framing.

use keyless_protocol::framing::{Event, EventSplitter, Framing, Sse, iter_frame_ends};

fn build_event(name: Option<&str>, data: &str) -> Event {
    Event { name: name.map(str::to_owned), data: data.to_owned() }
}

#[test]
fn splitter_is_independent_of_chunk_boundaries() {
    let stream = b"\n: keep-alive\n\nevent: first\r\ndata: 1\r\ndata:2\r\n\r\ndata: 3\n\ndata: unterminated";
    for chunk_size in 1..=stream.len() {
        let mut splitter = EventSplitter::new(&Sse);
        let events: Vec<_> = stream.chunks(chunk_size).flat_map(|chunk| splitter.push(chunk)).collect();
        assert_eq!(events, [build_event(Some("first"), "1\n2"), build_event(None, "3")], "{chunk_size}");
        assert_eq!(splitter.finish(), Some(build_event(None, "unterminated")));
        assert_eq!(splitter.finish(), None);
    }
}

#[test]
fn frame_ends_match_encoded_events() {
    let mut body = Vec::new();
    let expected_ends = [build_event(Some("first"), "{}"), build_event(None, "[DONE]")].map(|event| {
        Sse.encode_event(&event, &mut body);
        body.len()
    });
    assert_eq!(body, b"event: first\ndata: {}\n\ndata: [DONE]\n\n");
    assert_eq!(iter_frame_ends(&Sse, &body).collect::<Vec<_>>(), expected_ends);
}

#[test]
fn corrupt_frame_reuses_last_event_name() {
    for (valid_stream, expected) in [
        ("data: {}\n\n", "data: {not-json\n\n"),
        ("event: first\ndata: {}\n\nevent: last\ndata: {}\n\n", "event: last\ndata: {not-json\n\n"),
    ] {
        let mut output = Vec::new();
        Sse.append_corrupt_frame(valid_stream.as_bytes(), &mut output);
        assert_eq!(output, expected.as_bytes());
    }
}
