name: dsh
decoder: dsh
# Only plugins under the profiles directory can import the harness's packages.
src: .dsh/profiles/keyless
fixtures: [keyless.mjs, keyless-dsh-observer.mjs]
# The first start unpacks 81 MB of native modules here.
shared: [.cache/pkg]
warm_up: [--profile, headless, --help]
env:
  DSH_HOME: "{{ home }}/.dsh"
  DSH_TELEMETRY_DISABLED: "1"
  DEEPSEEK_BASE_URL: "{{ mock }}/v1"
  DEEPSEEK_API_KEY: "{{ key }}"
sandbox:
  program: bwrap
  failure: 'sandbox mode "[a-z-]+" is requested but no sandbox backend is usable on this host'
  needs: bwrap (the package bubblewrap) and user namespaces
patch_args: [--patch, "{{ patch }}"]
resume_args: [--session-id, "{{ resume }}"]
prompt_args: [--, "{{ prompt }}"]
modes:
  turn:
    args: [--profile, headless, $patches, --json, $resume, $args, $prompt]
    stream: true
    patches:
      - &base |
        - insert: [{id: keyless-observer, name: ./keyless-dsh-observer.mjs}]
        {% if retries == "short" %}
        - id: llm-deepseek
          config: {retryPolicy: {mode: normal, maxRetries: 2, backoff: {initialDelayMs: 10, maxDelayMs: 20, jitterRatio: 0}}}
        {% endif %}
        {% if harness.version == "0.1.5-rc.1" %}
        # This version cannot boot with the row on.
        - {id: session-title-llm, disabled: true}
        {% endif %}
  plain:
    args: [--profile, headless, $patches, $resume, $args, $prompt]
    patches: [*base]
  idle:
    args: [--profile, headless, $patches, $args]
    reports_ready: true
    patches:
      - *base
      - |
        - {id: headless-startup, disabled: true}
        - {id: headless-runner, disabled: true}
  web:
    args: [--profile, web, $patches, --no-open, --port, "0", $args]
    ready: 'dsh web: (http://[0-9.]+:[0-9]+)\S*\s'
    patches: [*base]
  sdk:
    args: [--profile, sdk, $patches, $args]
    stdin: true
    reports_ready: true
    patches: [*base]
  bare:
    args: [$args, $patches]
version_modes:
  0.1.5-rc.1:
    # This version has no `--json`, and its launcher consumes one `--`.
    plain: &older
      args: [--profile, headless, $patches, $resume, $args, --, $prompt]
      patches: [*base]
    turn: *older
