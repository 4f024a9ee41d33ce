name: codex
decoder: codex
needs: [node]
env:
  # Codex's default filter, plus the warning for an MCP server that does not start.
  RUST_LOG: error,opentelemetry_sdk=off,opentelemetry_otlp=off,codex_mcp::rmcp_client=warn
  MOCK_KEY: "{{ key }}"
files:
  .codex/config.toml: |
    # A model that Codex does not know gets plain function tools.
    model = "mock-model"
    model_provider = "mock"
    sandbox_mode = "workspace-write"
    check_for_update_on_startup = false
    analytics.enabled = false
    feedback.enabled = false
    otel.metrics_exporter = "none"
    features.plugins = false

    [model_providers.mock]
    name = "mock"
    base_url = "{{ mock }}/v1"
    env_key = "MOCK_KEY"
    wire_api = "responses"
    {% if retries == "short" %}
    request_max_retries = 0
    stream_max_retries = 2
    {% endif %}
sandbox:
  failure: '(?m)^Output:\nbwrap: '
  needs: user namespaces
resume_args: [resume, "{{ resume }}"]
prompt_args: [--, "{{ prompt }}"]
modes:
  turn:
    args: [exec, --json, --skip-git-repo-check, $args, $resume, $prompt]
    stream: true
  bare:
    args: [$args]
