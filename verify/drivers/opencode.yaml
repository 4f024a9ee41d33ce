name: opencode
decoder: opencode
fixtures: [keyless-opencode-observer.mjs]
env:
  # Load failures are logged, and the log file loses its last lines at exit.
  OPENCODE_PRINT_LOGS: "1"
  OPENCODE_CONFIG: "{{ home }}/.config/keyless/opencode.json"
  OPENCODE_DISABLE_AUTOUPDATE: "1"
  OPENCODE_DISABLE_MODELS_FETCH: "1"
  OPENCODE_DISABLE_LSP_DOWNLOAD: "1"
  OPENCODE_DISABLE_DEFAULT_PLUGINS: "1"
  # It installs its plugin package in the background, regardless of the variables above.
  npm_config_offline: "true"
# opencode has no setting for retries.
files:
  .config/keyless/opencode.json: |
    {
      "autoupdate": false,
      "plugin": [{{ (src ~ "/keyless-opencode-observer.mjs") | tojson }}],
      "share": "disabled",
      "permission": {"bash": "allow"},
      "model": "mock/mock-model",
      "provider": {
        "mock": {
          "npm": "@ai-sdk/openai-compatible",
          "options": {"baseURL": "{{ mock }}/v1", "apiKey": {{ key | tojson }}},
          "models": {"mock-model": {}}
        }
      }
    }
resume_args: ["--session={{ resume }}"]
prompt_args: [--, "{{ prompt }}"]
modes:
  turn:
    args: [run, --format, json, $resume, $args, $prompt]
    stream: true
  bare:
    args: [$args]
