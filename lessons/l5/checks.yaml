title: Assemble context deliberately
harness: dsh
sources: [steps.mjs, note.mjs, skills]
fixtures: [probes]
not_verified:
  - Whether a real model heeds a note, or picks a skill from its description. The checks show what it is sent.
  - Commands are executed through the `commands` service, not typed into the web app.

scenarios:
  skill:
    steps:
      - write: &install-skills {path: skills, copy: "{{ src }}/skills"}
      - run:
          id: turn
          prompt: Announce the release.
          patches: [probes/context.patch.yml]
          script:
            rules:
              - turns:
                  - call: {name: skill, args: {name: release-notes}}
                  - say: Done.
    claims:
      pre-step-observed:
        says: A pre-step listener fires once for each step, and the turn completes.
        let:
          seen: 'captures(turn.stderr, "(?m)^pre-step: (.*)$")'
          load_errors: 'captures(turn.stderr, "(?m)^steps [(].*?[)]: (.*)$")'
        expect:
          - load_errors == []
          - seen == ["turn 1 step 1", "turn 1 step 2"]
          - size(turn.requests) == 2
          - turn.outcome == "completed" && turn.text == "Done."
        observe: {seen: seen}
        hint: "Print `pre-step: turn T step S` with console.error, then return next()."
      catalogue-without-body:
        says: The model sees a skill's name and description, not its body.
        let:
          first: turn.requests[0]
          catalogue: 'flatten(first.messages.map(m, captures(m.text, "(?s)<available_skills>\n(.*?)\n</available_skills>")))'
        expect:
          - 'catalogue == ["- `release-notes`: Write the notes for a release."]'
          - turn.files["skills/release-notes/SKILL.md"].contains("Start with the version number.")
          - '!to_json([first.system, first.messages]).contains("Start with the version number.")'
        observe: {catalogue: catalogue}
        hint: In SKILL.md, the description is `Write the notes for a release.` and the body `Start with the version number.`
      body-on-call:
        says: The body arrives as the tool's result once the model calls `skill`.
        let:
          results: flatten(turn.requests[1].messages.map(m, m.results))
          bodies: 'flatten(results.map(r, captures(r.text, "(?s)<skill_instructions>\\s*(.*?)\\s*</skill_instructions>")))'
        expect:
          - size(bodies) == 1
          - bodies[0].contains("Start with the version number.")
        observe: {bodies: bodies}
        hint: Below the front matter of SKILL.md, write `Start with the version number.`
    mutants:
      other-event: {file: steps.mjs, find: agent/pre-step, replace: agent/prestep, breaks: [pre-step-observed]}
      body-in-prompt: {step: turn, set: prompt, to: Start with the version number., breaks: [catalogue-without-body]}
      folder-not-listed:
        file: probes/context.patch.yml
        find: "[skills]"
        replace: "[]"
        breaks: [catalogue-without-body, body-on-call]

  command:
    steps:
      - run:
          id: typed
          mode: idle
          patches:
            - probes/context.patch.yml
            - [{insert: [{id: typist, name: ./probes/typist.mjs, config: {lines: ["/note {{ nonce }}"]}}]}]
          script: {rules: [{turns: [{say: Heard., optional: true}]}]}
      - run: {id: prompted, prompt: "/note {{ nonce }}", patches: [probes/context.patch.yml]}
    claims:
      command-no-request:
        says: A slash command answers and is logged with no model request, while the same text as a headless prompt goes to the model.
        let:
          logged: typed.sessions[0].events.filter(e, e.type.startsWith("command/"))
          load_errors: 'captures(typed.stderr, "(?m)^note [(].*?[)]: (.*)$")'
        expect:
          - load_errors == []
          - 'typed.facts.answers == [{"kind": "success", "text": "Noted."}]'
          - logged.map(e, e.type) == ["command/run", "command/done"]
          - logged[0].data.name == "note" && logged[1].data.text == "Noted."
          - size(typed.requests) == 0 && size(typed.side_requests) == 0
          - size(prompted.requests) == 1 && prompted.requests[0].messages.exists(m, m.text.contains("/note " + nonce))
          - '!prompted.sessions[0].events.exists(e, e.type == "command/run")'
        observe: {answers: typed.facts.answers, logged: "logged.map(e, e.type)", requests: size(typed.requests)}
        hint: "Return {kind: 'success', text: 'Noted.'} from the handler. Use agent.inject, since agent.followup starts a turn."
    mutants:
      starts-a-turn: {file: note.mjs, find: agent.inject, replace: agent.followup, breaks: [command-no-request]}

  restart:
    steps:
      - run:
          id: first
          mode: idle
          patches:
            - probes/context.patch.yml
            - - insert:
                  - id: typist
                    name: ./probes/typist.mjs
                    config: {lines: ["/note early {{ nonce }}", First turn., "/note late {{ nonce }}"]}
          script: success
      - run: {id: second, prompt: Second turn., resume: "{{ first.facts.session }}"}
    claims:
      inject-survives-restart:
        says: Injected context that a turn consumed reaches the model again in a new process without the plugin; the command's answer does not.
        let:
          note: '"Note: early " + nonce'
          sources: 'first.sessions[0].events.filter(e, e.type == "user/message" && e.data.content == [{"type": "text", "text": note}]).map(e, e.data.source.kind)'
        expect:
          - sources == ["note"]
          - size(first.requests) == 1 && first.requests[0].messages.exists_one(m, m.text.contains(note))
          - second.exit == 0 && second.session == first.facts.session
          - size(second.requests) == 1 && second.requests[0].messages.exists_one(m, m.text.contains(note))
          - 'size(first.facts.answers) == 2 && !second.requests[0].messages.exists(m, m.text.contains(first.facts.answers[0].text))'
        observe: {sources: sources}
        hint: "Inject one text block, `Note: ` and the trimmed rawInput, with the source {kind: 'note'}."
      inject-cancelled-unconsumed:
        says: Context that no turn consumed is logged, cancelled by a clean shutdown, and never sent.
        let:
          note: '"Note: late " + nonce'
          splices: first.sessions[0].events.filter(e, e.type == "agent/inbox/spliced")
          queued: 'splices.filter(e, e.data.inserted.exists(m, m.content == [{"type": "text", "text": note}]))'
          cancelled: splices.filter(e, has(e.data.outcome) && e.data.outcome == "canceled")
        expect:
          - first.exit == 0 && size(queued) == 1 && size(cancelled) == 1
          - cancelled[0].seq > queued[0].seq && cancelled[0].data.removedCount == 1
          - size(second.requests) == 1 && second.requests[0].messages.exists(m, m.text.contains("First turn."))
          - '!second.requests[0].messages.exists(m, m.text.contains(note))'
        observe: {cancellation: "cancelled.map(e, e.data)"}
        hint: "The handler must pass `Note: TEXT` to agent.inject, which queues it without starting a turn."
    mutants:
      never-consumed:
        step: first
        set: patches.1.0.insert.0.config.lines
        to: ["/note late {{ nonce }}", First turn., "/note early {{ nonce }}"]
        breaks: [inject-survives-restart, inject-cancelled-unconsumed]
      new-session: {step: second, set: resume, to: null, breaks: [inject-survives-restart]}

  live:
    files:
      drafts/triage/SKILL.md: |
        ---
        name: triage
        description: Sort new bug reports.
        ---

        Label each report {{ nonce }}.
    steps:
      - write: *install-skills
      - run:
          id: boot
          mode: idle
          patches: [probes/context.patch.yml, [{insert: [{id: installer, name: ./probes/installer.mjs}]}]]
          script: success
    claims:
      live-skill:
        says: A skill added to a watched directory is announced in the same session's next turn, still without its body.
        let:
          announced: 'boot.requests.map(r, flatten(r.messages.map(m, captures(m.text, "(?m)^- `triage`: (.*)$"))))'
          catalogues: boot.sessions[0].events.filter(e, e.type == "user/message" && e.data.source.kind == "skill-catalog")
        expect:
          - announced == [[], ["Sort new bug reports."]]
          - size(boot.sessions) == 1 && size(catalogues) == 2 && catalogues[1].data.source.update
          - boot.files["skills/triage/SKILL.md"].contains("Label each report " + nonce)
          - '!to_json([boot.requests[1].system, boot.requests[1].messages]).contains("Label each report")'
        observe: {announced: announced}
        hint: The first turn needs a catalogue to update, so skills/release-notes/SKILL.md must keep its name and a description.
    mutants:
      hidden-from-model:
        file: drafts/triage/SKILL.md
        find: "name: triage"
        replace: "name: triage\ndisable-model-invocation: true"
        breaks: [live-skill]
