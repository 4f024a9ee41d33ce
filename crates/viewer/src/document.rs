//! Bundles the HTML, CSS and JavaScript into one document whose Content Security Policy blocks external resources.

use std::sync::LazyLock;

use base64::Engine as _;
use base64::prelude::BASE64_STANDARD;
use sha2::{Digest, Sha256};

use crate::interner::JsonInterner;

const STYLE: &str = include_str!("page.css");

/// The JavaScript modules in dependency order. They are concatenated into one scope, so their top-level names must be
/// unique, and each import must fit on one line.
const MODULES: &[&str] = &[
    include_str!("js/dom.js"),
    include_str!("js/format.js"),
    include_str!("js/widgets.js"),
    include_str!("js/list.js"),
    include_str!("js/diff.js"),
    include_str!("js/comparison.js"),
    include_str!("js/lanes.js"),
    include_str!("js/timeline.js"),
    include_str!("js/transcript.js"),
    include_str!("js/changes.js"),
    include_str!("js/request.js"),
    include_str!("js/explorer.js"),
    include_str!("js/poller.js"),
    include_str!("js/live.js"),
    include_str!("js/interner.js"),
    include_str!("js/steps.js"),
    include_str!("js/results.js"),
    include_str!("js/claims.js"),
    include_str!("js/mutants.js"),
    include_str!("js/matrix.js"),
    include_str!("js/report.js"),
    include_str!("js/main.js"),
];

static SCRIPT: LazyLock<String> = LazyLock::new(|| {
    let lines = MODULES.iter().flat_map(|module| module.lines()).filter(|line| !line.starts_with("import "));
    lines.flat_map(|line| [line.strip_prefix("export ").unwrap_or(line), "\n"]).collect()
});

/// Returns the live viewer, which polls the journal of the server that serves it.
pub fn render_live_viewer() -> String {
    render_document("'self'", "null")
}

/// Returns an HTML report that needs no network access. `report` refers to the values in `interner` by index.
pub fn render_report(report: &serde_json::Value, interner: &JsonInterner) -> String {
    let json = format!(r#"{{"report":{report},"pool":{}}}"#, interner.to_json());
    // In JSON, `<` occurs only in strings. Escaping it prevents `</script>` and `<!--` in the embedded data.
    render_document("'none'", &json.replace('<', "\\u003c"))
}

fn render_document(connect_source: &str, data: &str) -> String {
    // Browsers normalize CRLF to LF before they compute the hash.
    let style = STYLE.replace('\r', "");
    let compute_hash = |text: &str| BASE64_STANDARD.encode(Sha256::digest(text));
    let policy = format!(
        "default-src 'none'; script-src 'sha256-{}'; style-src 'sha256-{}'; img-src data:; \
         connect-src {connect_source}; base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'",
        compute_hash(&SCRIPT),
        compute_hash(&style),
    );
    format!(include_str!("page.html"), policy = policy, style = style, data = data, script = *SCRIPT)
}
