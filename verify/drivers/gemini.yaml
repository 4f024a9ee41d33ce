name: gemini
decoder: gemini
needs: [node]
env:
  GOOGLE_GEMINI_BASE_URL: "{{ mock }}"
  GEMINI_API_KEY: "{{ key }}"
  # Setting a model disables the initial routing request.
  GEMINI_MODEL: gemini-2.5-flash
  GEMINI_CLI_TRUST_WORKSPACE: "true"
  # Otherwise it starts a second Node.js process with a larger heap.
  GEMINI_CLI_NO_RELAUNCH: "true"
files:
  # The order of its two built-in skills is nondeterministic, which would cause tape mismatches, so one is disabled.
  .gemini/settings.json: |
    {
      "security": {"auth": {"selectedType": "gemini-api-key"}},
      "privacy": {"usageStatisticsEnabled": false},
      "skills": {"disabled": ["antigravity-support"]},
      "telemetry": {"enabled": false},
      "general": {
        {% if retries == "short" %}"maxAttempts": 1,{% endif %}
        "defaultApprovalMode": "auto_edit",
        "enableAutoUpdate": false,
        "enableAutoUpdateNotification": false
      }
    }
  .gemini/policies/keyless.toml: |
    [[rule]]
    toolName = "run_shell_command"
    decision = "allow"
    priority = 100
    allowRedirection = true
resume_args: ["--resume={{ resume }}"]
prompt_args: ["--prompt={{ prompt }}"]
modes:
  turn:
    args: [--output-format, stream-json, $resume, $args, $prompt]
    stream: true
  bare:
    args: [$args]
