name: pi
decoder: pi
needs: [node]
fixtures: [keyless-pi-observer.mjs]
env:
  PI_OFFLINE: "1"
  PI_TELEMETRY: "0"
  PI_SKIP_VERSION_CHECK: "1"
files:
  .pi/agent/models.json: |
    {
      "providers": {
        "mock": {
          "baseUrl": "{{ mock }}/v1",
          "api": "openai-completions",
          "apiKey": {{ key | tojson }},
          "models": [{"id": "mock-model"}]
        }
      }
    }
  .pi/agent/settings.json: |
    {
      {% if retries == "short" %}"retry": {"maxRetries": 2, "baseDelayMs": 10},{% endif %}
      "defaultProvider": "mock",
      "defaultModel": "mock-model"
    }
resume_args: [--session, "{{ resume }}"]
prompt_args: [--, "{{ prompt }}"]
modes:
  turn:
    args: [--mode, json, --print, --extension, "{{ src }}/keyless-pi-observer.mjs", $resume, $args, $prompt]
    stream: true
  bare:
    args: [$args]
