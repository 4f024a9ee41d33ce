title: Give the session durable state
harness: dsh
sources: [mode-history.mjs, bookmarks.mjs]
fixtures: [probes]
not_verified:
  - The projection cache, and what a change of `stateVersion` does to it. The checks switch the cache off.
  - That plugin records outlive a change of the log format. The API is experimental.

scenarios:
  restart:
    steps:
      - run:
          id: first
          mode: idle
          script: success
          patches:
            - &plugins
              - insert:
                  - {id: mode-history, name: ./mode-history.mjs}
                  - {id: bookmarks, name: ./bookmarks.mjs}
              # With no cache of folded states, the log is the only thing that crosses the restart.
              - {id: session-projection-cache, disabled: true}
            - - insert:
                  - id: record
                    name: ./probes/record.mjs
                    config:
                      session: kept
                      presets: [danger-full-access, read-only]
                      commands: [/bookmark first, "/bookmark {{ nonce }}"]
      - run:
          id: second
          mode: idle
          patches:
            - *plugins
            - [{insert: [{id: recall, name: ./probes/recall.mjs, config: {session: kept}}]}]
    claims:
      fold-survives-restart:
        says: A projection over `sandbox/mode` is rebuilt from the log in a new process.
        let:
          logged: flatten(first.sessions.map(s, s.events)).filter(e, e.type == "sandbox/mode").map(e, e.data.mode)
        expect:
          - first.exit == 0 && second.exit == 0
          - logged == ["workspace-write", "danger-full-access", "read-only"]
          - second.facts.resumed.error == null
          - 'second.facts.resumed.value.mode_history == {"mode": "read-only", "changes": 3}'
          - second.facts.resumed.value.mode_history == first.facts.after_other_events
        observe:
          after restart: second.facts.resumed.value.mode_history
        hint: In mode-history.mjs, compute the state from `state` and `event` alone. A new process has nothing else.
      latest-wins:
        says: The fold replaces its state at each mode change, and keeps the same object through unrelated events.
        let:
          types: flatten(first.sessions.map(s, s.events)).map(e, e.type)
        expect:
          - first.facts.states.all(state, state != null)
          - first.facts.states.map(state, state.mode) == ["workspace-write", "danger-full-access", "read-only"]
          - first.facts.states.map(state, state.changes) == [1, 2, 3]
          - '"assistant/message" in types && "command/done" in types'
          - first.facts.after_other_events == first.facts.states[2]
          - first.facts.same_object
        observe:
          modes: first.facts.states.map(state, state.mode)
        hint: For `sandbox/mode`, return a new object with `event.data.mode`. For any other event, return `state` itself.
      plugin-record-survives:
        says: A plugin record is logged as ignorable, survives a restart, and folds.
        let:
          records: flatten(first.sessions.map(s, s.events)).filter(e, e.type == "plugin:bookmarks/added")
        expect:
          - size(records) == 2
          - records.all(e, has(e.ignorable) && e.ignorable)
          - second.facts.resumed.error == null
          - second.facts.resumed.value.bookmarks == ["first", nonce]
        observe:
          bookmarks: second.facts.resumed.value.bookmarks
        hint: In bookmarks.mjs, write `plugin:bookmarks/added` with `appendPluginRecord`, and fold each `event.data.label` into the list.
    mutants:
      ignores-replayed-events:
        file: mode-history.mjs
        find: event.type !== 'sandbox/mode'
        replace: event.type !== 'sandbox/mode' || event.time < performance.timeOrigin
        breaks: [fold-survives-restart]
      first-wins:
        file: mode-history.mjs
        find: "mode: event.data.mode"
        replace: "mode: state.mode ?? event.data.mode"
        breaks: [latest-wins]
      copies-on-every-event:
        file: mode-history.mjs
        find: return state
        replace: return { ...state }
        breaks: [latest-wins]
      plain-append:
        file: bookmarks.mjs
        find: appendPluginRecord(agent.session, ADDED, { label })
        replace: agent.session.append('bookmarks/added', { label })
        breaks: [plugin-record-survives, fold-survives-restart]

  invented-type:
    steps:
      - run:
          id: first
          mode: idle
          script: success
          patches:
            - &search [{id: session-query-sqlite, config: {path: ":memory:", openAt: first-search}}]
            - - insert:
                  - id: invent
                    name: ./probes/invent.mjs
                    config: {marker: "{{ nonce }}", elsewhere: "{{ scratch }}/elsewhere"}
      - run:
          id: second
          mode: idle
          patches:
            - *search
            - [{insert: [{id: survey, name: ./probes/survey.mjs, config: {marker: "{{ nonce }}"}}]}]
    claims:
      invented-type-unreadable:
        says: An invented event type is accepted, and makes the session unreadable after a restart.
        let:
          complaint: "'event type \"bookmarks/added\" .* unknown to this harness and not marked ignorable'"
        expect:
          - first.sessions.exists(s, s.id == "invented" && s.events.exists(e, e.type.endsWith("bookmarks/added")))
          - second.facts.sound.read.value == "sound" && second.facts.sound.resume.value == "sound"
          - second.facts.invented.read.error != null && second.facts.invented.resume.error != null
          - second.facts.invented.read.error.matches(complaint)
          - second.facts.invented.resume.error.matches(complaint)
          - '"invented" in second.facts.listed'
        observe:
          error: captures(second.facts.invented.resume.error, "unknown to [^;]+")[0]
        hint: This uses none of your files. If it fails, the harness now treats unknown event types differently.
      invented-type-breaks-search:
        says: That one session breaks search for the whole home, though it is in another workspace.
        expect:
          - first.facts.search.error == null
          - first.facts.search.value.items.map(item, item.header.id) == ["sound"]
          - first.sessions.exists(s, s.id == "invented" && s.header.cwd != workspace)
          - second.facts.search.error != null
          - second.facts.search.error.contains('session "invented" contains event type "bookmarks/added"')
        observe:
          error: captures(second.facts.search.error, "^[^:]+")[0]
        hint: This uses none of your files. If it fails, search now copes with a session that it cannot read.
    mutants:
      plugin-record-instead:
        file: probes/invent.mjs
        find: "session.append('bookmarks/added',"
        replace: ";(await import('@deepseek-ai/dsh-session')).appendPluginRecord(session, 'plugin:bookmarks/added',"
        breaks: [invented-type-unreadable, invented-type-breaks-search]
