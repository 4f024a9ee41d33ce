# The script for clients.py and clients.mjs. Each prompt names a task or a fault.
rules:
  - when: {prompt: task:text}
    turns:
      - say: "Plain \"text\",\né🦀."
  - when: {prompt: task:tools}
    turns:
      - think: Two sums.
        say: Adding.
        call:
          - {name: add_numbers, args: {a: 1, b: 2}}
          - {name: add_numbers, args: {a: 30, b: 4}}
      - say: "The last sum is {{ request.last_result }}."
  - when: {prompt: task:reasoning}
    turns:
      - {think: "Let me \"think\", é🦀.", say: Thought.}
      - say: Signature accepted.
  - when: {prompt: task:structured}
    turns: [{}]
  - when: {prompt: task:truncation}
    turns:
      - say: Sixteen tokens are sixty-four bytes, so this sentence has to stop before its end.
  - when: {prompt: task:refusal}
    turns:
      - refuse: I decline.
  - when: {prompt: task:stream_error}
    turns:
      - fault: {fault: stream_error, message: failed mid-stream}
  - when: {prompt: task:retry}
    turns:
      - attempts: [{fault: rate_limit, retry_after_ms: 1}, {status: 500, retry_after_ms: 1}]
        say: Third time.
  - {when: {prompt: "fault:400"}, turns: [{fault: invalid_request}]}
  - {when: {prompt: "fault:401"}, turns: [{fault: auth_error}]}
  - {when: {prompt: "fault:403"}, turns: [{fault: {status: 403}}]}
  - {when: {prompt: "fault:404"}, turns: [{fault: {status: 404}}]}
  - {when: {prompt: "fault:409"}, turns: [{fault: {status: 409}}]}
  - {when: {prompt: "fault:422"}, turns: [{fault: {status: 422}}]}
  - {when: {prompt: "fault:429"}, turns: [{fault: rate_limit}]}
  - {when: {prompt: "fault:500"}, turns: [{fault: server_error}]}
  - {when: {prompt: "fault:503"}, turns: [{fault: service_unavailable}]}
  - {when: {prompt: "fault:quota"}, turns: [{fault: quota_exceeded}]}
  - {when: {prompt: "fault:overflow"}, turns: [{fault: context_overflow}]}
  - {when: {prompt: "fault:overloaded"}, turns: [{fault: overloaded}]}
