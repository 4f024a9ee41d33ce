//! Server-sent events.

use super::interface::{Event, Framing, INVALID_JSON};
use crate::json::put;

/// The `text/event-stream` framing. Lines end in LF or CRLF, and an empty line ends a frame.
#[derive(Debug)]
pub struct Sse;

impl Framing for Sse {
    fn get_content_type(&self) -> &'static str {
        "text/event-stream"
    }

    fn encode_event(&self, event: &Event, output: &mut Vec<u8>) {
        write_event(output, event.name.as_deref(), |output| put!(output, event.data.as_str()));
    }

    fn append_corrupt_frame(&self, valid_stream: &[u8], output: &mut Vec<u8>) {
        // Some clients skip an unnamed event without parsing it, so the frame reuses the last event's name.
        let name_line = valid_stream.split_inclusive(|&byte| byte == b'\n').rfind(|line| line.starts_with(b"event:"));
        put!(output, name_line.unwrap_or_default());
        write_event(output, None, |output| put!(output, INVALID_JSON));
    }

    fn find_frame_end(&self, bytes: &[u8], search_offset: usize) -> Option<usize> {
        let ends_empty_line =
            |&index: &usize| matches!(bytes[..index].iter().rfind(|&&byte| byte != b'\r'), None | Some(b'\n'));
        let mut line_ends = memchr::memchr_iter(b'\n', &bytes[search_offset..]).map(|index| search_offset + index);
        line_ends.find(ends_empty_line).map(|index| index + 1)
    }

    fn decode_frame(&self, frame: &[u8]) -> Option<Event> {
        let text = String::from_utf8_lossy(frame);
        let (mut name, mut data_lines) = (None, Vec::new());
        for line in text.split('\n').map(|line| line.trim_end_matches('\r')) {
            let (field, value) = line.split_once(':').unwrap_or((line, ""));
            let value = value.strip_prefix(' ').unwrap_or(value);
            match field {
                "event" => name = Some(value.to_owned()),
                "data" => data_lines.push(value),
                _ => {}
            }
        }
        (!data_lines.is_empty()).then(|| Event { name, data: data_lines.join("\n") })
    }
}

/// Appends one frame to `output`. `write_data` appends the payload in place, and must not write a line break.
#[inline]
pub fn write_event(output: &mut Vec<u8>, name: Option<&str>, write_data: impl FnOnce(&mut Vec<u8>)) {
    if let Some(name) = name {
        put!(output, "event: ", name, "\n");
    }
    write_data_line(output, write_data, "\n\n");
}

/// Appends one unnamed frame with CRLF line endings to `output`.
#[inline]
pub fn write_crlf_event(output: &mut Vec<u8>, write_data: impl FnOnce(&mut Vec<u8>)) {
    write_data_line(output, write_data, "\r\n\r\n");
}

#[inline]
fn write_data_line(output: &mut Vec<u8>, write_data: impl FnOnce(&mut Vec<u8>), terminator: &str) {
    put!(output, "data: ");
    write_data(output);
    put!(output, terminator);
}
