//! Fuzzes the tape parser. A tape that parses must be replayable and convertible to a script.
#![no_main]

use keyless_mock::tape::{Player, ReplayOptions, Tape};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Ok(text) = str::from_utf8(bytes) else { return };
    match Tape::parse("tape.yaml", text) {
        Ok(tape) => {
            tape.to_script();
            Player::new(tape, ReplayOptions::default()).list_warnings();
        }
        Err(error) => assert!(!error.to_string().is_empty()),
    }
});
