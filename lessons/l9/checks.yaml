title: Automate the harness
harness: dsh
sources: [ask.py, github-rule.mjs, webhook.mjs]
fixtures: [probes, ../../solutions/l2/word-count.mjs]
not_verified:
  - The makers' webhook packages on the main pin, which does not bundle them.
  - A delivery from GitHub itself. The checks sign their own.
  - Recurring tasks, and tasks that fall due while no harness is running.

scenarios:
  success:
    steps:
      - run: {id: turn, mode: plain, prompt: Say hello., script: success}
    claims:
      headless-success:
        says: A headless turn exits 0, with the answer alone on stdout.
        expect:
          - turn.exit == 0 && size(turn.requests) == 1
          - turn.stdout == "mock response recovered\n"
          - turn.stderr == ""
        observe:
          exit: turn.exit
          stdout: turn.text
        hint: &harness-changed This uses none of your files. If it fails, the harness has changed.
    mutants:
      json-output: {step: turn, set: mode, to: turn, breaks: [headless-success]}

  failure:
    steps:
      - run: {id: turn, mode: plain, prompt: Say hello., script: fail}
    claims:
      headless-failure:
        says: Against `fail`, it exits 1, with the provider's message on stderr.
        expect:
          - turn.exit == 1
          - turn.requests.all(r, r.status == 500)
          - 'lines(turn.stderr) == ["dsh: SERVER: mock script failed"]'
          - turn.text == ""
        observe:
          exit: turn.exit
          stderr: lines(turn.stderr)[0]
        hint: *harness-changed
    mutants:
      provider-recovers: {step: turn, set: script, to: "server_error,success", breaks: [headless-failure]}

  json:
    files: {a.txt: "alpha-{{ nonce }}", b.txt: "beta-{{ nonce }}"}
    steps:
      - run:
          id: turn
          prompt: Read both files.
          script:
            rules:
              - turns:
                  - call:
                      - {name: read, args: {file_path: a.txt}}
                      - {name: read, args: {file_path: b.txt}}
                  - say: Done.
    claims:
      json-phases:
        says: "`--json` gives the session, the turn and step phases, the text and the final answer, in order."
        let:
          outline: 'turn.events.filter(e, !e.type.startsWith("tool_")).map(e, e.type == "status" ? e.phase : e.type)'
        expect:
          - outline == ["session", "turn_start", "step_start", "step_end", "step_start", "text", "step_end", "turn_end", "final"]
          - size(turn.events) == size(lines(turn.stdout))
          - turn.events.filter(e, e.type in ["text", "final"]).map(e, e.text) == ["Done.", "Done."]
          - turn.sessions.map(s, s.id) == [turn.events[0].sessionId]
        observe:
          order: outline
        hint: *harness-changed
      tool-call-correlated:
        says: A tool call and its result carry the same id, the one that the model gave.
        let:
          calls: turn.events.filter(e, e.type == "tool_call")
          results: turn.events.filter(e, e.type == "tool_result")
        expect:
          - size(calls) == 2 && size(results) == 2 && calls[0].callId != calls[1].callId
          - calls.map(c, c.callId) == turn.requests[0].reply.calls.map(c, c.id)
          - results.filter(r, r.result.contains("alpha-" + nonce)).map(r, r.callId) == [calls[0].callId]
          - results.filter(r, r.result.contains("beta-" + nonce)).map(r, r.callId) == [calls[1].callId]
        observe:
          ids: calls.map(c, c.callId)
        hint: *harness-changed
    mutants:
      no-json: {step: turn, set: mode, to: plain, breaks: [json-phases, tool-call-correlated]}
      calls-swapped:
        step: turn
        set: script.rules.0.turns.0.call
        to: [{name: read, args: {file_path: b.txt}}, {name: read, args: {file_path: a.txt}}]
        breaks: [tool-call-correlated]

  schedule:
    allow_unloaded: [schedule]
    steps:
      - run:
          id: headless
          prompt: Say hello.
          patches: [[{insert: [{id: schedule, name: "@deepseek-ai/dsh-schedule"}]}]]
      - run:
          id: first
          mode: web
          patches: [[{insert: [{id: create, name: ./probes/schedule-create.mjs, config: {session: reminded}}]}]]
      - run:
          id: second
          mode: web
          script: success
          patches:
            - - insert:
                  - id: deliver
                    name: ./probes/schedule-deliver.mjs
                    config: {session: reminded, remove: "{{ first.facts.task.id }}", prompt: "Look for {{ nonce }}."}
    claims:
      schedule-needs-web:
        says: The schedule service is pending under headless, and active under web with no overlay.
        let:
          warnings: lines(headless.stderr).filter(line, line.startsWith("schedule "))
        expect:
          - 'warnings == ["schedule (@deepseek-ai/dsh-schedule): pending (waiting for service: sessionController)"]'
          - headless.exit == 0
          - first.facts.row_states == [2]
        observe:
          headless: warnings[0]
        hint: *harness-changed
      schedule-survives-restart:
        says: A task keeps its id in a new process, and can be deleted.
        expect:
          - first.exit == 0 && first.facts.task.id.startsWith("schedule-")
          - second.facts.stored == [first.facts.task]
          - size(second.facts.after_delete) == 0
        observe:
          after restart: second.facts.stored.map(task, task.title)
          after delete: size(second.facts.after_delete)
        hint: *harness-changed
      schedule-delivers:
        says: A due task resumes its session, completes a turn, and leaves a receipt that names the message.
        let:
          resumed: second.sessions.filter(s, s.id == "reminded" && size(s.earlier) > 0)
          log: flatten(resumed.map(s, s.events))
          reminders: log.filter(e, e.type == "user/message" && e.data.source.kind == "schedule").map(e, e.data)
        expect:
          - size(second.facts.loaded) == 0 && size(resumed) == 1
          - size(reminders) == 1 && reminders[0].content[0].text.startsWith("[SCHEDULE REMINDER]")
          - log.filter(e, e.type == "turn/end").map(e, e.data.reason.kind) == ["completed"]
          - size(second.requests) == 1 && second.requests[0].messages.exists(m, m.text.contains("Look for " + nonce))
          - second.facts.history.records.map(receipt, receipt.messageId) == [reminders[0].id]
        observe:
          message: lines(reminders[0].content[0].text)[0]
          receipts: size(second.facts.history.records)
        hint: *harness-changed
    mutants:
      row-disabled: {step: headless, set: patches.0.0.insert.0.disabled, to: true, breaks: [schedule-needs-web]}
      deletes-another-task:
        step: second
        set: patches.0.0.insert.0.config.remove
        to: schedule-other
        breaks: [schedule-survives-restart]
      provider-fails: {step: second, set: script, to: fail, breaks: [schedule-delivers]}

  sdk:
    files: {poem.txt: "one two three\nfour five"}
    steps:
      - start:
          id: sdk
          mode: sdk
          patches: [[{insert: [{id: word-count, name: ./word-count.mjs, config: {defaultUnit: lines}}]}]]
          script:
            rules:
              - turns:
                  - call: {name: word_count, args: {path: poem.txt}}
                  - say: "Counted for {{ nonce }}."
      - rpc:
          id: hello
          step: sdk
          method: initialize
          params: {cwd: "{{ workspace }}", provider: deepseek-official, model: deepseek-flash}
      - rpc:
          id: queued
          step: sdk
          method: session/prompt
          params: {sessionId: mine, contentBlocks: [{type: text, text: Count the poem.}]}
      - rpc: {id: idle, step: sdk, method: session/wait, params: {sessionId: mine}}
      - rpc: {id: bye, step: sdk, method: shutdown, params: {}}
    claims:
      sdk-round-trip:
        says: A JSON-RPC client drives a turn, and gets the answer and the status as notifications.
        let: &notifications
          notes: sdk.events.filter(e, has(e.method) && e.params.sessionId == "mine")
          statuses: notes.filter(n, n.method == "session.status").map(n, n.params.status)
          log: notes.filter(n, n.method == "session.event").map(n, n.params.event)
          blocks: flatten(log.filter(e, e.type == "assistant/message").map(e, e.data.message.content))
          results: log.filter(e, e.type == "tool/result").map(e, e.data.message)
        expect:
          - "[hello, queued, idle, bye].all(reply, reply.error == null)"
          - log.exists(e, e.type == "user/message" && e.data.id == queued.result.messageId)
          - blocks.filter(b, b.type == "text").map(b, b.text) == ["Counted for " + nonce + "."]
          - log.filter(e, e.type == "turn/end").map(e, e.data.reason.kind) == ["completed"]
          - statuses == ["running", "idle"]
        observe:
          server: hello.result.serverInfo.name
          statuses: statuses
        hint: *harness-changed
      sdk-runs-patched-tool:
        says: Through the SDK, lesson 2's tool runs with a patched default.
        let: *notifications
        expect:
          - size(sdk.tool_calls) == 1 && !("unit" in sdk.tool_calls[0].input)
          - sdk.tool_calls[0].result == "2 lines"
          - results.map(message, message.content[0].text) == ["2 lines"]
        observe:
          result: sdk.tool_calls[0].result
        hint: *harness-changed
    mutants:
      provider-fails: {step: sdk, set: script, to: fail, breaks: [sdk-round-trip]}
      default-not-patched: {step: sdk, set: patches.0.0.insert.0.config, to: {}, breaks: [sdk-runs-patched-tool]}

  python:
    steps:
      - exec:
          id: py
          command: [python3, "{{ src }}/ask.py", "{{ harness.program }}", "Say the word."]
          needs: [python-sdk]
          script: {rules: [{turns: [{say: "The word is {{ nonce }}."}]}]}
    claims:
      python-sdk:
        says: The lesson's Python program runs a turn with the makers' SDK, and prints the answer.
        expect:
          - py.exit == 0 && py.stdout == "The word is " + nonce + ".\n"
          - size(py.requests) == 1 && py.requests[0].messages[0].text.startsWith("Say the word.")
          - py.sessions.map(s, s.id) == [py.requests[0].session]
        observe:
          printed: py.text
        hint: In ask.py, call `harness.run(prompt)` and return the result's `final_response`.
    mutants:
      returns-the-reason:
        file: ask.py
        find: return result.final_response
        replace: return result.finish_reason
        breaks: [python-sdk]

  # Each delivery is followed by /settle, which waits for any work that it caused and lists the sessions.
  makers-webhook:
    harness: dsh@0.1.5-rc.1
    steps:
      - write: {path: "{{ home }}/presets/standard/agent.cordis.yml", text: "[]"}
      - start:
          id: web
          mode: web
          script: success
          env: {HOOK_SECRET: s3cret}
          patches:
            - probes/github.patch.yml
            - - id: agent-presets
                config: {default: standard, includeShippedRoot: false, roots: [{path: "{{ home }}/presets", trust: system}]}
              - insert: [{id: settle, name: ./probes/settle.mjs}]
      - &send-unsigned
        http:
          <<: &delivery
            url: "{{ web.url }}/hook"
            headers: {content-type: application/json}
            # The odd spacing fails a receiver that signs the JSON after parsing it.
            body: '{ "action":"opened",  "issue": {"title": "Crash in {{ nonce }}"} }'
          id: unsigned
          github: {event: issues, delivery: d-1}
      - &after-unsigned {http: {id: after_unsigned, url: "{{ web.url }}/settle"}}
      - &send-forged {http: {<<: *delivery, id: forged, github: {event: issues, delivery: d-2, secret: wrong}}}
      - &after-forged {http: {id: after_forged, url: "{{ web.url }}/settle"}}
      - &send-signed {http: {<<: *delivery, id: signed, github: {event: issues, delivery: d-3, secret: s3cret}}}
      - &after-signed {http: {id: after_signed, url: "{{ web.url }}/settle"}}
      - &send-repeat {http: {<<: *delivery, id: repeat, github: {event: issues, delivery: d-3, secret: s3cret}}}
      - &after-repeat {http: {id: after_repeat, url: "{{ web.url }}/settle"}}
      - stop: {step: web}
    claims:
      webhook-unsigned:
        says: An unsigned GitHub delivery gets 400 and no session.
        let: &sessions
          statuses: "[unsigned, forged, signed, repeat].map(reply, reply.status)"
          counts: "[after_unsigned, after_forged, after_signed, after_repeat].map(reply, size(json(reply.body)))"
          logs: "has(web.sessions) ? web.sessions : []"
          completed: logs.filter(s, s.events.exists(e, e.type == "turn/end" && e.data.reason.kind == "completed")).map(s, s.id)
          sources: flatten(logs.map(s, s.events)).filter(e, e.type == "user/message").map(e, e.data.source)
          prompted: web.requests.filter(r, r.messages.exists(m, m.role == "user" && m.text.contains("Crash in " + nonce)))
        expect:
          - counts[0] == 0 && unsigned.status == 400
          - counts[3] > 0
        observe:
          status: unsigned.status
          sessions: counts[0]
        hint: &needs-a-rule A refusal shows something only if a signed delivery makes a session. Fix l9/webhook-one-session first.
      webhook-wrong-signature:
        says: A wrongly signed one gets 401 and no session.
        let: *sessions
        expect:
          - counts[1] == counts[0] && forged.status == 401
          - counts[3] > counts[1]
        observe:
          status: forged.status
          sessions: counts[1]
        hint: *needs-a-rule
      webhook-one-session:
        says: A signed one gets 202 and exactly one completed session.
        let: *sessions
        expect:
          - signed.status == 202
          - counts[2] == 1
          - json(after_signed.body)[0] in completed
          - size(prompted) > 0 && size(prompted) == size(web.requests)
        observe:
          status: signed.status
          sessions: counts[2]
        hint: In github-rule.mjs, return all five fields of a session request, with the issue's title in `prompt`. The adapter answers 202 whatever the rule does.
      webhook-repeat-runs-again:
        says: The same delivery id again makes a second session.
        let: *sessions
        expect:
          - repeat.status == 202
          - counts[2] == 1 && counts[3] == 2 && size(completed) == 2
          - sources.filter(source, source.kind == "webhook").map(source, source.deliveryId) == ["d-3", "d-3"]
        observe:
          status: repeat.status
          sessions: counts[3]
        hint: Return a session request for every delivery, even one that the rule has seen before.
    mutants:
      unsigned-is-signed: {step: unsigned, set: github.secret, to: s3cret, breaks: [webhook-unsigned]}
      forger-knows-the-secret: {step: forged, set: github.secret, to: s3cret, breaks: [webhook-wrong-signature]}
      accepted-but-no-session:
        file: github-rule.mjs
        find: "agentPreset: 'standard'"
        replace: "agentPreset: 'absent'"
        breaks: [webhook-one-session]
      rule-drops-repeats:
        file: github-rule.mjs
        find: "run(delivery) {"
        replace: "run(delivery) { if (this.last === delivery.deliveryId) return null; this.last = delivery.deliveryId;"
        breaks: [webhook-repeat-runs-again]

  own-webhook:
    steps:
      - start:
          id: web
          mode: web
          script: success
          env: {HOOK_SECRET: s3cret}
          patches: [[{insert: [{id: webhook, name: ./webhook.mjs}, {id: settle, name: ./probes/settle.mjs}]}]]
      - *send-unsigned
      - *after-unsigned
      - *send-forged
      - *after-forged
      - *send-signed
      - *after-signed
      - *send-repeat
      - *after-repeat
      - stop: {step: web}
    claims:
      own-webhook:
        says: On the main pin, the lesson's own webhook plugin does all four.
        let: *sessions
        expect:
          - statuses == [400, 401, 202, 202]
          - counts == [0, 0, 1, 2]
          - size(completed) == 2 && size(prompted) == 2
        observe:
          statuses: statuses
          sessions: counts
        hint: In webhook.mjs, check the signature over the raw bytes. Then await both `create` and `prompt`, with the issue's title in the text, before answering 202.
    mutants:
      trusts-any-signature:
        file: webhook.mjs
        find: "if (!isSigned(body, signature, secret)) return 401"
        replace: ""
        breaks: [own-webhook]
      accepted-but-no-session:
        file: webhook.mjs
        find: "await startSession(ctx, `Triage this issue: ${title}`)"
        replace: ""
        breaks: [own-webhook]
