//! Fuzzes each harness's session log parser with arbitrary bytes.
#![no_main]

use std::sync::LazyLock;

/// The path of each harness's session log, relative to the home directory.
const LOG_PATHS: [&str; 7] = [
    ".dsh/sessions/w/s/session.v4.jsonl",
    ".dsh/sessions/w/z/session.v4.jsonl.zstd",
    ".codex/sessions/2027/01/01/rollout-s.jsonl",
    ".claude/projects/w/s.jsonl",
    ".local/share/opencode/opencode.db",
    ".pi/agent/sessions/w/s.jsonl",
    ".gemini/tmp/w/chats/session-s.jsonl",
];

static HOME: LazyLock<tempfile::TempDir> = LazyLock::new(|| tempfile::tempdir().unwrap());

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    for relative_path in LOG_PATHS {
        let path = HOME.path().join(relative_path);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, bytes).unwrap();
    }
    let _ = keyless_verify::show_logs(HOME.path());
});
