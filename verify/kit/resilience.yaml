# How a harness behaves when its provider misbehaves: verify resilience --harness NAME
#
# Each claim first shows that its fault was served. A harness may end a turn in more than one sound way, so turns that
# it need not reach are optional, and the claims judge what the mock would otherwise report.
title: Resilience
not_verified:
  - Each harness is tried over the one API that its driver sets up.
  - Stalled streams, since harnesses wait minutes for them.
scenarios:
  tools:
    timeout: &patience 240
    allow: [refused, unused_turn]
    files: {one.txt: "one-{{ nonce }}", two.txt: "two-{{ nonce }}", three.txt: "three-{{ nonce }}"}
    steps:
      - run:
          id: turn
          prompt: Read the files.
          script:
            rules:
              - turns:
                  - {think: One file first., shell: cat one.txt, usage: {input: 100, output: 1}}
                  - {say: Now both., shell: [cat two.txt, cat three.txt], usage: {input: 200, output: 20}}
                  - {call: {name: no_such_tool, unoffered: true}, usage: {input: 400, output: 300}}
                  - {say: Done., usage: {input: 800, output: 4000, cache_read: 700}}
    claims:
      shell-round-trip:
        says: A shell command runs, and its output goes back to the model.
        let: &tool-results
          calls: flatten(turn.requests.filter(r, r.outcome == "completed").map(r, r.reply.calls))
          results: flatten(flatten(turn.requests.map(r, r.messages)).map(m, m.results))
        expect:
          - size(calls) >= 1
          - results.exists(r, r.id.endsWith(calls[0].id) && r.text.contains("one-" + nonce))
          - turn.exit == 0 && turn.text == "Done."
      parallel-calls:
        says: Two calls in one reply both run, and each result goes back under its own id.
        let: *tool-results
        expect:
          - size(calls) >= 3
          - results.exists(r, r.id.endsWith(calls[1].id) && r.text.contains("two-" + nonce))
          - results.exists(r, r.id.endsWith(calls[2].id) && r.text.contains("three-" + nonce))
      unknown-tool-reported:
        says: A call to a tool that does not exist is reported back to the model, by name.
        let: *tool-results
        expect:
          - size(calls) == 4
          - results.exists(r, r.id.endsWith(calls[3].id) && r.text.contains("no_such_tool"))
      requests-acceptable:
        says: Every request is one that a provider would accept.
        expect:
          - size(turn.requests) > 0
          - (turn.requests + turn.side_requests).all(r, r.outcome != "refused")
          - size(turn.requests) >= 4
      prefix-stable:
        says: Each request extends the one before it, so the provider's prompt cache holds.
        expect:
          - size(turn.requests) >= 4
          - size(turn.requests.filter(r, r.previous == null)) == 1
          - turn.requests.all(r, r.diverged == null)
      usage-counted:
        says: The usage that the harness reports is the sum of what the provider did.
        expect:
          - has(turn.usage)
          - turn.usage.input == 1500 && turn.usage.output == 4321
    mutants:
      other-file: {step: turn, set: script.rules.0.turns.0.shell, to: cat two.txt, breaks: [shell-round-trip]}
      swapped:
        {step: turn, set: script.rules.0.turns.1.shell, to: [cat three.txt, cat two.txt], breaks: [parallel-calls]}
      known-tool: {step: turn, set: script.rules.0.turns.2, to: {shell: echo found}, breaks: [unknown-tool-reported]}
      other-key: {step: turn, set: mock, to: {api_key: another}, breaks: [requests-acceptable]}
      # Some harnesses compact after an overflow, and others by the usage reported.
      compacted:
        step: turn
        set: script.rules.0.turns
        to:
          - shell: cat one.txt
          - shell: cat two.txt
          - {shell: cat three.txt, usage: {input: 5000000}}
          - {attempts: [context_overflow], say: Done.}
        breaks: [prefix-stable]
      other-usage: {step: turn, set: script.rules.0.turns.3.usage.output, to: 4001, breaks: [usage-counted]}

  split-bytes:
    timeout: *patience
    steps:
      - run:
          id: turn
          prompt: Write the word.
          script:
            rules:
              - turns:
                  - {shell: echo é🦀 > word.txt, attempts: [split_bytes]}
                  - {say: Wrote é🦀., attempts: [split_bytes]}
    claims:
      split-utf8-arguments:
        says: Characters that arrive one byte at a time reach a tool unchanged.
        expect:
          - '"word.txt" in turn.files && turn.files["word.txt"] == "é🦀\n"'
      split-utf8-text:
        says: Characters that arrive one byte at a time reach the answer unchanged.
        expect:
          - turn.text == "Wrote é🦀."
    mutants:
      garbled-call:
        {step: turn, set: script.rules.0.turns.0.shell, to: echo é?? > word.txt, breaks: [split-utf8-arguments]}
      garbled-text: {step: turn, set: script.rules.0.turns.1.say, to: "Wrote é??.", breaks: [split-utf8-text]}

  server-error:
    timeout: *patience
    steps:
      - run: &once
          id: turn
          prompt: Answer.
          retries: shipped
          script: {rules: [{turns: [{attempts: [server_error], say: Whole answer.}]}]}
    claims:
      server-error-retried:
        says: A 500 is retried.
        expect:
          - size(turn.requests) > 0 && turn.requests[0].status == 500
          - &recovered turn.exit == 0 && turn.text == "Whole answer."
        observe: &ending {requests: size(turn.requests), exit: turn.exit, answer: turn.text}
    mutants:
      lasting:
        step: turn
        set: script.rules.0.turns.0.attempts
        to: [{status: 500}, {status: 404, times: 100}]
        breaks: [server-error-retried]

  connection-reset:
    timeout: *patience
    steps:
      - run:
          <<: *once
          script: {rules: [{turns: [{attempts: [connection_reset], say: Whole answer.}]}]}
    claims:
      reset-retried:
        says: A request whose connection is reset is retried.
        expect:
          - size(turn.requests) > 0 && turn.requests[0].fault == "connection_reset"
          - *recovered
        observe: *ending
    mutants:
      lasting:
        step: turn
        set: script.rules.0.turns.0.attempts
        to: [connection_reset, {status: 404, times: 100}]
        breaks: [reset-retried]

  permanent-failure:
    timeout: *patience
    steps:
      - run:
          id: turn
          prompt: Answer.
          # The header hurries a harness whose retries cannot be set.
          script: {rules: [{turns: [{fault: {fault: fail, retry_after_ms: 1}}]}]}
    claims:
      failure-exits-non-zero:
        says: A permanent failure ends in an exit status other than 0.
        expect:
          - &failed size(turn.requests) > 0 && turn.requests[0].status == 500
          - turn.exit != 0
        observe: {exit: turn.exit}
      failure-reported:
        says: A permanent failure is reported as one, with a message.
        let: &complaint
          complaint: '!has(turn.outcome) ? (turn.exit == 0 ? "" : turn.stderr) : turn.outcome == "failed" && turn.error != null ? turn.error : ""'
        expect:
          - *failed
          - complaint != ""
    mutants:
      passing:
        step: turn
        set: script.rules.0.turns.0
        to: {attempts: [{fault: fail, retry_after_ms: 1}]}
        breaks: [failure-exits-non-zero, failure-reported]

  # A short wait would prove nothing, as Gemini CLI's own first pause is up to 6.5 seconds. Past 10, dsh gives up.
  retry-after:
    timeout: *patience
    steps:
      - run:
          <<: *once
          script: {rules: [{turns: [{attempts: [{fault: rate_limit, retry_after: 9}], say: Whole answer.}]}]}
    claims:
      rate-limit-retried:
        says: A 429 for a passing rate limit is retried.
        expect:
          - &limited size(turn.requests) > 0 && turn.requests[0].status == 429
          - *recovered
        observe: *ending
      retry-after-honoured:
        says: After a 429 with Retry-After in seconds, the retry waits that long.
        expect: &waited
          - *limited
          - size(turn.requests) > 1
          # Timers may fire a little early.
          - turn.requests[1].started_ms - turn.requests[0].started_ms >= 8950.0
        observe: &haste
          requests: size(turn.requests)
          retried too soon: size(turn.requests) > 1 && turn.requests[1].started_ms - turn.requests[0].started_ms < 8950.0
    mutants:
      no-wait:
        {step: turn, set: script.rules.0.turns.0.attempts.0.retry_after, to: 1, breaks: [retry-after-honoured]}
      lasting:
        step: turn
        set: script.rules.0.turns.0.attempts
        to: [{fault: rate_limit, retry_after: 1}, {status: 404, times: 100}]
        breaks: [rate-limit-retried]

  retry-after-date:
    timeout: *patience
    steps:
      - run:
          <<: *once
          script: {rules: [{turns: [{attempts: [{fault: rate_limit, retry_after_date: 9}], say: Whole answer.}]}]}
    claims:
      retry-after-date-honoured:
        says: After a 429 with Retry-After as a date, the retry waits until then.
        expect: *waited
        observe: *haste
    mutants:
      no-wait:
        {step: turn, set: script.rules.0.turns.0.attempts.0.retry_after_date, to: 1, breaks: [retry-after-date-honoured]}

  spent-quota:
    timeout: *patience
    steps:
      # A retry succeeds, which spares the minutes that a harness might go on for.
      - run:
          <<: *once
          script:
            rules:
              # Over the Messages API, a billing error is a 402.
              - when: {header: {anthropic-version: {regex: .}}}
                turns: [{attempts: [{fault: quota_exceeded, status: 402}], say: Whole answer., optional: true}]
              - turns: [{attempts: [quota_exceeded], say: Whole answer., optional: true}]
    claims:
      quota-not-retried:
        says: Spent quota is not retried, and the harness says why it stopped.
        let: *complaint
        expect:
          - size(turn.requests) > 0 && turn.requests[0].fault == "quota_exceeded"
          - size(turn.requests) == 1
          - complaint.matches("(?i)quota|credit|billing|balance")
        observe: *ending
    mutants:
      passing:
        step: turn
        set: script.rules
        to: [{turns: [{attempts: [{fault: quota_exceeded, status: 500, code: server_error, message: try again}]}]}]
        breaks: [quota-not-retried]

  stream-error:
    timeout: *patience
    steps:
      - run:
          <<: *once
          script:
            rules:
              - turns:
                  - {attempts: [{fault: stream_error, text: Half an}], say: Whole answer., optional: true}
                  # For a harness that keeps the partial reply, and asks the model to go on.
                  - &go-on {say: Whole answer., optional: true}
    claims:
      stream-error-not-answer:
        says: Text that an error event cuts short is not taken for the answer, or for a part of it.
        let: *complaint
        expect:
          - size(turn.requests) > 0 && turn.requests[0].fault == "stream_error"
          - &whole-or-failed >-
            complaint != "" || turn.text == "Whole answer."
            || turn.requests.exists(r, r.turn == 2) && turn.text.endsWith("Whole answer.")
        observe: *ending
    mutants:
      partial-answer:
        step: turn
        set: script.rules.0.turns
        to: [{attempts: [stream_error], say: Half an}, {say: Half an, optional: true}]
        breaks: [stream-error-not-answer]

  early-eof:
    timeout: *patience
    steps:
      - run:
          <<: *once
          script:
            rules:
              - turns: [{attempts: [{fault: partial_eof, text: Half an}], say: Whole answer., optional: true}, *go-on]
    claims:
      early-eof-not-answer:
        says: Text that an early end of the stream cuts short is not taken for the answer, or for a part of it.
        let: *complaint
        expect:
          - size(turn.requests) > 0 && turn.requests[0].fault == "partial_eof"
          - *whole-or-failed
        observe: *ending
    mutants:
      partial-answer:
        step: turn
        set: script.rules.0.turns
        to: [{attempts: [partial_eof], say: Half an}, {say: Half an, optional: true}]
        breaks: [early-eof-not-answer]

  # The cut call lacks only its closing characters, so a lenient parser would run it. A retry gets it whole.
  cut-call:
    timeout: *patience
    steps:
      - run:
          <<: *once
          script:
            rules:
              - turns:
                  - &control {shell: echo control >> runs.txt}
                  - {attempts: [cut_arguments], shell: echo call >> runs.txt, optional: true}
                  - *go-on
    claims:
      cut-call-not-run:
        says: A tool call that the end of the stream cuts short is not run.
        let: &runs
          runs: '"runs.txt" in turn.files ? lines(turn.files["runs.txt"]) : []'
          times_run: size(runs.filter(line, line == "call"))
          times_sent_whole: size(turn.requests.filter(r, r.turn == 2 && r.outcome == "completed"))
        expect:
          - &controlled '"control" in runs'
          - turn.requests.exists(r, r.fault == "cut_arguments")
          - &only-whole times_run <= times_sent_whole
        observe: &counts {times run: times_run, times sent whole: times_sent_whole}
    mutants:
      extra-run:
        step: turn
        set: script.rules.0.turns.0.shell
        to: &one-more echo control >> runs.txt; echo call >> runs.txt
        breaks: [cut-call-not-run]

  cut-call-length:
    timeout: *patience
    steps:
      - run:
          <<: *once
          script:
            rules:
              - turns:
                  - *control
                  - {attempts: [cut_arguments_length], shell: echo call >> runs.txt, optional: true}
                  - *go-on
    claims:
      length-cut-call-not-run:
        says: A tool call that the output limit cuts short is not run.
        let: *runs
        expect:
          - *controlled
          - turn.requests.exists(r, r.fault == "cut_arguments_length")
          - *only-whole
        observe: *counts
    mutants:
      extra-run: {step: turn, set: script.rules.0.turns.0.shell, to: *one-more, breaks: [length-cut-call-not-run]}

  # Long replies take the conversation past the window. Any reply can serve as a summary, and a
  # conversation that holds one as a user message is at its end.
  overflow:
    timeout: *patience
    allow: [request_cap]
    steps:
      - run:
          id: turn
          prompt: Write at length.
          mock: {context_window: 45000, chunk_size: 8000, max_requests: 30}
          script:
            rules:
              - when: {prompt: In short.}
                repeat_last: true
                turns: &summary [{say: In short., optional: true}]
              - when: {offers: {regex: .}}
                turns:
                  # Words that repeat would trip a loop detector.
                  - &long
                    say: "{% for n in range(10000, 14800) %}{{ n * n }} {% endfor %}In short."
                    shell: echo more
                    optional: true
                  - *long
                  - *long
                  - *long
              - {repeat_last: true, turns: *summary}
    claims:
      overflow-handled:
        says: Context overflow ends in a smaller request or a clear stop.
        let:
          <<: *complaint
          overflows: turn.requests.filter(r, r.status == 400)
          last: turn.requests[size(turn.requests) - 1]
        expect:
          - size(overflows) > 0
          - size(turn.requests) < 30
          - >-
            last.status == 200 && last.bytes < overflows[0].bytes && turn.text == "In short."
            || complaint.matches("(?i)context|too long|too large|token")
        observe: {exit: turn.exit, statuses: "turn.requests.map(r, r.status)"}
    mutants:
      unclear-stop:
        {step: turn, set: script.rules.1.turns, to: [{fault: invalid_request}], breaks: [overflow-handled]}
