//! Generates a synthetic dsh session log.

use std::fmt::Write;
use std::process::Command;

use anyhow::Result;
use fastrand::Rng;
use serde_json::{Value, json};

use crate::context::BenchContext;
use crate::process;

/// The text of the last assistant message.
pub const FINAL_MESSAGE: &str = "That was the last step.";
const CREATED_MS: u64 = 1_767_225_600_000;

/// Writes a zstd-compressed log `name` with approximately `size_bytes` bytes of events.
pub fn write_log(context: &BenchContext, name: &str, size_bytes: usize) -> Result<()> {
    let (corpus, rng) = (&context.corpus, &mut Rng::with_seed(0));
    let header = json!({"type": "session", "version": 4, "id": "session-1", "createdAt": CREATED_MS, "cwd": "/"});
    let mut log = format!("{header}\n");
    let mut sequence_number = 0;
    let mut append_event = |log: &mut String, event_type: &str, data: Value| {
        sequence_number += 1;
        writeln!(
            log,
            "{}",
            json!({"type": event_type, "seq": sequence_number - 1, "time": CREATED_MS + sequence_number, "data": data})
        )
    };
    let build_text_block = |text: &str| json!({"type": "text", "text": text});
    let build_reply = |step: u64, content: Value| {
        let usage = json!({"inputTokens": 5000 + step, "outputTokens": 40, "totalTokens": 5040 + step});
        json!({"turn": 1, "step": step, "message": {"role": "assistant", "content": content}, "usage": usage})
    };
    append_event(&mut log, "turn/start", json!({"turn": 1}))?;
    append_event(&mut log, "user/message", json!({"role": "user", "content": [build_text_block("Read all of it.")]}))?;
    let mut step = 1;
    while log.len() < size_bytes {
        let id = format!("call_{:016x}", rng.u64(..));
        let arguments = json!({"file_path": format!("src/{}.rs", rng.u16(..))}).to_string();
        let call = json!({"type": "tool-call", "id": id, "name": "read", "arguments": arguments});
        let size = rng.usize(200..6000);
        let content = [build_text_block(corpus.code.sample_excerpt(rng, size))];
        let result = json!({"role": "tool", "toolCallId": id, "content": content, "isError": false});
        for (event_type, data) in [
            ("step/start", json!({"turn": 1, "step": step})),
            (
                "assistant/message",
                build_reply(step, json!([build_text_block(corpus.prose.sample_excerpt(rng, 200)), call])),
            ),
            ("tool/call", json!({"turn": 1, "step": step, "callId": id, "name": "read", "arguments": arguments})),
            ("tool/result", json!({"turn": 1, "step": step, "message": result})),
            ("step/end", json!({"turn": 1, "step": step})),
        ] {
            append_event(&mut log, event_type, data)?;
        }
        step += 1;
    }
    append_event(&mut log, "assistant/message", build_reply(step, json!([build_text_block(FINAL_MESSAGE)])))?;
    append_event(&mut log, "turn/end", json!({"turn": 1, "reason": {"kind": "completed"}}))?;

    // The default window spans the entire corpus, which would make the compression ratio unrealistically high.
    let mut zstd = Command::new("zstd");
    zstd.args(["-qf", "--rm", "--zstd=windowLog=15"])
        .arg(context.write_file("events", log)?)
        .arg("-o")
        .arg(context.resolve_path(name));
    process::capture_stdout(&mut zstd).map(drop)
}
