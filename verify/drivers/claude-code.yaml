name: claude-code
decoder: claude-code
env:
  ANTHROPIC_BASE_URL: "{{ mock }}"
  ANTHROPIC_API_KEY: "{{ key }}"
  CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1"
  # Otherwise the first request can be sent before an MCP server has connected.
  MCP_CONNECTION_NONBLOCKING: "0"
  DISABLE_TELEMETRY: "1"
  DISABLE_ERROR_REPORTING: "1"
  DISABLE_AUTOUPDATER: "1"
  CLAUDE_CODE_MAX_RETRIES: "{% if retries == 'short' %}2{% endif %}"
files:
  .claude/settings.json: |
    {"permissions": {"allow": ["Bash"], "defaultMode": "acceptEdits"}}
resume_args: ["--resume={{ resume }}"]
prompt_args: [--, "{{ prompt }}"]
modes:
  turn:
    args: [--print, --output-format, stream-json, --verbose, $resume, $args, $prompt]
    stream: true
  bare:
    args: [$args]
