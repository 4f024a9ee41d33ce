//! Recording through interception. An outer `mock run` is the recorder's proxy, and serves every provider's host.

use serde_json::json;
use snapbox::str;

use crate::fixtures::*;

const CLIENT: &str = r#"
body='{"model": "m", "messages": [{"role": "user", "content": "hi"}]}'
for url in api.groq.com/openai/v1 "$1/v1"; do curl -so /dev/null "https://$url/chat/completions" -d "$body"; done
"#;

#[test]
fn each_request_is_recorded_from_its_own_host_and_replays_only_for_that_provider() {
    run_isolated(|| {
        std::fs::write("client.sh", CLIENT).unwrap();
        let mock = env!("CARGO_BIN_EXE_mock");
        let record = format!("'{mock}' record --tape tape -- sh client.sh api.x.ai");
        read_stdout(&mut build_run_command(&[], &record));
        assert_eq!(read_journal("/headers/host"), [json!("api.groq.com"), json!("api.x.ai")]);

        let replay = |host| {
            let mut command = std::process::Command::new(mock);
            command.args(["replay", "--quiet", "--tape", "tape", "--", "sh", "client.sh", host]);
            keyless_test_support::run_command(command)
        };
        replay("api.x.ai").assert_exit_code(0);
        replay("api.mistral.ai").assert_exit_code(1).assert_stderr_matches(str![[r#"
mock: error: request 2: tape miss (nearest entry `hi.2/1`): the provider differs
  - xai
  + mistral

"#]]);
    });
}
