title: Operate the harness
harness: dsh
sources: [query.patch.yml, invariants.patch.yml]
fixtures: [probes]
not_verified:
  - What a provider really charges. The mock reports the token counts, and the checks show that the harness carries them.
  - The quality of a compaction summary. The mock writes it.
  - The results of `session_event_search`, `session_trace` and `session_event_trace`. They are mounted, not called.

scenarios:
  with-and-without:
    steps:
      - run: {id: stock, prompt: Say hello., mock: {usage: sized}}
      - run: {id: mounted, prompt: Say hello., mock: {usage: sized}, patches: [query.patch.yml]}
    claims:
      query-tools-mounted:
        says: The overlay adds the five query tools, with no activation warning.
        let:
          before: flatten(stock.requests.map(r, r.tools))
          added: flatten(mounted.requests.map(r, r.tools)).filter(tool, !(tool in before))
        expect:
          - mounted.exit == 0 && mounted.stderr == ""
          - '"read" in before'
          - size(added) == 5
          - >-
            ["session_search", "session_event_search", "session_trace", "session_event_trace", "session_event_read"]
            .all(tool, tool in added)
        observe:
          tools without: size(before)
          tools with: size(mounted.requests[0].tools)
        hint: In query.patch.yml, `insert` a row named '@deepseek-ai/dsh-tool-session-query'.
      tool-costs-tokens:
        says: With sized usage, mounting the tools adds over 500 input tokens to a one-step turn that calls none of them.
        expect:
          - stock.outcome == "completed" && mounted.outcome == "completed"
          - size(stock.requests) == 1 && size(mounted.requests) == 1 && size(mounted.tool_calls) == 0
          - stock.usage.input > 0 && mounted.usage.input > stock.usage.input + 500
          - mounted.usage.output == stock.usage.output
        observe:
          added schema characters: size(to_json(mounted.requests[0].body.tools)) - size(to_json(stock.requests[0].body.tools))
        hint: A tool costs tokens only once it is mounted. Fix l7/query-tools-mounted first.
    mutants:
      no-overlay: {step: mounted, set: patches, to: [], breaks: [query-tools-mounted, tool-costs-tokens]}

  one-turn:
    steps:
      - run:
          id: turn
          prompt: Say hello.
          script: success
          patches:
            - query.patch.yml
            - [{insert: [{id: token-usage, name: ./probes/token-usage.mjs}]}]
    claims:
      turn-completes:
        says: The turn has its own assistant message and ends `completed`.
        let:
          log: flatten(turn.sessions.filter(s, s.id == turn.session).map(s, s.events))
          answers: log.filter(e, e.type == "assistant/message")
          ends: log.filter(e, e.type == "turn/end")
        expect:
          - size(answers) == 1 && size(ends) == 1
          - answers[0].data.message.content.map(block, block.text) == ["mock response recovered"]
          - answers[0].data.turn == ends[0].data.turn && answers[0].seq < ends[0].seq
          - ends[0].data.reason.kind == "completed"
          - turn.exit == 0
        observe:
          reason: ends[0].data.reason.kind
        hint: An overlay that does not parse stops the boot. Read the step's stderr.
      usage-exact:
        says: The stream, the log and the `tokenUsage` projection all show exactly 3 input and 23 output tokens.
        expect:
          - has(turn.usage) && size(turn.sessions) == 1
          - turn.usage.input == 3 && turn.usage.output == 23
          - turn.sessions[0].usage == turn.usage
          - turn.facts.token_usage.totals.uncachedInputTokens == 3
          - turn.facts.token_usage.totals.outputTokens == 23
        observe:
          usage: turn.usage
        hint: The mock reports 3 and 23 for one reply. Anything else means that the turn failed or made more requests.
    mutants:
      provider-fails: {step: turn, set: script, to: fail, breaks: [turn-completes]}
      other-usage: {step: turn, set: mock, to: {usage: sized}, breaks: [usage-exact]}

  history:
    steps:
      - run:
          id: past
          mode: idle
          patches:
            - query.patch.yml
            - - insert:
                  - id: history
                    name: ./probes/history.mjs
                    config:
                      sessions:
                        marked: {cwd: "{{ workspace }}", prompt: "The release is called {{ nonce }}."}
                        unmarked: {cwd: "{{ workspace }}", prompt: The release has no name.}
                        foreign: {cwd: "{{ scratch }}/elsewhere", prompt: "The other release is called {{ nonce }}."}
                      filter: {session: marked, structural: sandbox/mode, message: assistant/message}
                      story: "{{ 'A long story. ' * 500 }}"
          script:
            rules:
              - repeat_last: true
                turns: [{say: Noted.}]
      - run:
          id: ask
          prompt: Look through the earlier sessions.
          patches: [query.patch.yml]
          script:
            rules:
              - turns:
                  - call:
                      - {name: session_search, args: {query: "{{ nonce }}"}}
                      - {name: session_search, args: {query: release}}
                      - {name: session_event_read, args: {session_id: marked, seq: 1, before: 1, after: 1}}
                      - {name: session_event_read, args: {session_id: foreign, seq: 1}}
                      - {name: session_event_read, args: {session_id: never-existed, seq: 1}}
                  - say: Done.
    claims:
      marker-search:
        says: A marker unique to the run finds the session that holds it, and not a second one.
        let:
          hits: ask.tool_calls.filter(c, c.name == "session_search").map(c, captures(c.result, "(?m)^[0-9]+[.] Session ([a-z]+) "))
        expect:
          - size(hits) == 2
          - hits[0] == ["marked"]
          # A word that both hold finds both, so the second session is in the index.
          - size(hits[1]) == 2 && "marked" in hits[1] && "unmarked" in hits[1]
        observe:
          found: hits[0]
          heading: lines(ask.tool_calls[0].result)[0]
        hint: "Search needs the tools and the index. Give the row `session-query-sqlite` both `path` and `openAt: first-search`."
      structural-unsearchable:
        says: A structural event is in the log but no filter finds it, while a message is found.
        let:
          log: flatten(past.sessions.filter(s, s.id == "marked").map(s, s.events))
        expect:
          - log.exists(e, e.type == "sandbox/mode")
          - size(past.facts.found.structural) == 0
          - past.facts.found.unfiltered.all(e, e.type in ["user/message", "assistant/message"])
          - past.facts.found.message.map(e, e.text) == ["Noted."]
        observe:
          sandbox/mode hits: size(past.facts.found.structural)
          assistant/message hits: size(past.facts.found.message)
        hint: This reads through `ctx.sessionQuery`, which is there without the overlay. Does your overlay disable a row?
      event-read:
        says: "`session_event_read` returns the target as JSON, with neighbours on both sides."
        let:
          log: flatten(past.sessions.filter(s, s.id == "marked").map(s, s.events))
          reads: ask.tool_calls.filter(c, c.name == "session_event_read" && !c.is_error && c.input.session_id == "marked")
        expect:
          - size(reads) == 1
          - captures(reads[0].result, "(?s)Target event seq 1:\n```json\n(.*?)```").map(text, json(text)) == [log[1]]
          - captures(reads[0].result, "Before:\n- seq 0 [|] ([a-z/]+) ") == [log[0].type]
          - captures(reads[0].result, "After:\n- seq 2 [|] ([a-z/]+) ") == [log[2].type]
        observe:
          before, target, after: "[log[0].type, log[1].type, log[2].type]"
        hint: The tool comes from '@deepseek-ai/dsh-tool-session-query'. Fix l7/query-tools-mounted first.
      foreign-read-refused:
        says: Reading an existing session of another workspace is refused.
        expect:
          - past.sessions.exists(s, s.id == "foreign" && size(s.events) > 1)
          - size(ask.tool_calls) == 5 && !ask.tool_calls[2].is_error
          - ask.tool_calls[3].input.session_id == "foreign" && ask.tool_calls[3].is_error
          - 'ask.tool_calls[3].result == "Error: session target is outside the caller workspace"'
        observe:
          refusal: ask.tool_calls[3].result
        hint: The refusal comes from the tool itself. Fix l7/query-tools-mounted first.
      refusal-hides-existence:
        says: A target that does not exist gets the identical refusal.
        let:
          results: flatten(ask.sessions.map(s, s.events)).filter(e, e.type == "tool/result")
          codes: results.filter(e, has(e.data.error)).map(e, e.data.error.code)
        expect:
          - size(ask.tool_calls) == 5 && ask.tool_calls[4].is_error
          - ask.tool_calls[4].result == ask.tool_calls[3].result
          - codes == ["SESSION_QUERY_TOOL_UNAUTHORIZED", "SESSION_QUERY_TOOL_UNAUTHORIZED"]
          - past.sessions.all(s, s.id != ask.tool_calls[4].input.session_id)
        observe:
          code: codes[1]
        hint: The refusal comes from the tool itself. Fix l7/query-tools-mounted first.
      compact-reduces:
        says: "`/compact` reports a reduction, and the next request's messages are under half the size."
        let:
          turns: past.requests.filter(r, r.session == "long" && !("x-deepseek-harness-compact" in r.headers))
          sizes: turns.map(r, size(to_json(r.body.messages)))
        expect:
          - past.facts.compact.kind == "success"
          - past.facts.compact.text.matches("^Compacted [1-9][0-9]* history items [(]~[1-9][0-9]* tokens[)][.]$")
          - size(turns) == 3 && sizes[2] * 2 < sizes[1]
          - turns[1].messages.exists(m, m.text.contains("A long story."))
          - turns[2].messages.all(m, !m.text.contains("A long story."))
        observe:
          report: captures(past.facts.compact.text, "^Compacted [0-9]+ history items")[0]
        hint: "`/compact` ships with the harness. Does your overlay disable a row?"
    mutants:
      index-off: {file: query.patch.yml, find: first-search, replace: never, breaks: [marker-search]}
      filter-for-a-message:
        step: past
        set: patches.1.0.insert.0.config.filter.structural
        to: user/message
        breaks: [structural-unsearchable]
      no-neighbour-after: {step: ask, set: script.rules.0.turns.0.call.2.args.after, to: 0, breaks: [event-read]}
      same-workspace:
        step: past
        set: patches.1.0.insert.0.config.sessions.foreign.cwd
        to: "{{ workspace }}"
        breaks: [foreign-read-refused, refusal-hides-existence, marker-search]
      summary-is-no-shorter:
        step: past
        set: script.rules
        to:
          - {when: {header: {x-deepseek-harness-compact: "1"}}, repeat_last: true, turns: [{say: "{{ 'A longer story. ' * 600 }}"}]}
          - {repeat_last: true, turns: [{say: Noted.}]}
        breaks: [compact-reduces]

  invariants:
    harness: dsh@0.1.5-rc.1
    steps:
      - run:
          id: boot
          mode: idle
          script: success
          patches:
            - invariants.patch.yml
            - [{insert: [{id: probe, name: ./probes/invariants.mjs}]}]
    claims:
      invariants-clean:
        says: The invariant rows mount, a turn reports no violation, and a deliberate violation is caught.
        let:
          active: boot.facts.rows.filter(row, row.state == 2).map(row, row.name)
          log: flatten(boot.sessions.filter(s, s.id == "sound").map(s, s.events))
        expect:
          - >-
            ["dsh-invariants", "dsh-session/invariant", "dsh-agent-loop/invariant"]
            .all(name, "@deepseek-ai/" + name in active)
          - log.filter(e, e.type == "turn/end").map(e, e.data.reason.kind) == ["completed"]
          - boot.exit == 0 && boot.stderr == ""
          - boot.facts.step_outside_turn.error != null
          - boot.facts.step_outside_turn.error.startsWith('invariant violated by "@deepseek-ai/dsh-session"')
        observe:
          deliberate violation: boot.facts.step_outside_turn.error
        hint: In invariants.patch.yml, `insert` three rows, for the registry and the session and agent-loop companions.
    mutants:
      registry-switched-off:
        file: invariants.patch.yml
        find: "name: '@deepseek-ai/dsh-invariants'"
        replace: "name: '@deepseek-ai/dsh-invariants', config: {enabled: false}"
        breaks: [invariants-clean]
