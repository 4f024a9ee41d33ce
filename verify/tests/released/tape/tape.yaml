keyless_tape: 1
stamp: [curl local]
values:
  cwd: /tmp/keyless-8HFipJ/workspace
  home: /tmp/keyless-8HFipJ/home
  nonce: nyrvpg4airxrezpq
  scratch: /tmp/keyless-8HFipJ
  tmp: /tmp/keyless-8HFipJ/tmp
---
name: hello-from-cwd/1
dialect: chat
request:
- model: m
- user: Hello from /tmp/keyless-8HFipJ/workspace
body: '{"id":"chatcmpl-mock-1","object":"chat.completion","created":0,"model":"m","choices":[{"index":0,"message":{"role":"assistant","content":"Hello from the script.","refusal":null},"logprobs":null,"finish_reason":"stop"}],"usage":{"prompt_tokens":10,"completion_tokens":5,"total_tokens":15,"prompt_tokens_details":{"cached_tokens":0,"cache_write_tokens":0}}}'
