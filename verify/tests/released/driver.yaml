name: curl
decoder: text
program: sh
needs: [curl]
env: {URL: "{{ mock }}/v1/chat/completions", KEY: "{{ key }}"}
files: {.curl/config.json: '{"retries": "{{ retries }}"}'}
prompt_args: ["{{ prompt }}"]
modes:
  turn: {args: ["{{ src }}/ask.sh", $args, $prompt]}
