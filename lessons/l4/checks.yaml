title: Build a policy gate
harness: dsh
sources: [gate.mjs, guard.mjs]
fixtures: [probes]
not_verified:
  - The gate covers the `write` tool and compares paths as text. Other tools that change files, and symbolic links, are not checked.
  - Approvals are answered by a plugin, not by a person in the web app.

scenarios:
  gate:
    allow_unloaded: [undeclared]
    steps:
      - run:
          id: turn
          prompt: Write the files.
          patches: [probes/policy.patch.yml, [{insert: [{id: undeclared, name: ./probes/undeclared.mjs}]}]]
          script:
            rules:
              - turns:
                  - call: {name: write, args: {file_path: out/report.txt, content: "{{ nonce }}"}}
                  - call: {name: write, args: {file_path: stray.txt, content: x}}
                  - call: {name: write, args: {file_path: out/../climbed.txt, content: x}}
                  - call: {name: write, args: {file_path: outtakes/near.txt, content: x}}
                  - call: {name: write, args: {file_path: 42, content: x}}
                  - call: {name: write, args: {file_path: empty.txt}}
                  - call: {name: write, args: {file_path: out/empty.txt}}
                  - call: {name: write, args: {file_path: out/app.env, content: x}}
                  - say: Done.
    claims:
      inside-allowed:
        says: A write inside the root succeeds.
        let:
          load_errors: 'captures(turn.stderr, "(?m)^gate [(].*?[)]: (.*)$")'
        expect:
          - load_errors == []
          - size(turn.tool_calls) == 8
          - '!turn.tool_calls[0].is_error'
          - '"out/report.txt" in turn.files && turn.files["out/report.txt"] == nonce'
        observe: {written: "turn.tool_calls[0].input.file_path"}
        hint: When the gate has no objection, it must return next().
      outside-denied:
        says: A write outside the root is denied with the gate's reason, and no file appears.
        let:
          named: turn.tool_calls.filter(c, type(c.input.file_path) == string)
          outside: named.filter(c, c.input.file_path in ["stray.txt", "out/../climbed.txt", "outtakes/near.txt"])
        expect:
          - size(outside) == 3
          - 'outside.all(c, c.is_error && c.result == "Error: gate: writes must stay inside out")'
          - '"out/report.txt" in turn.files'
          - turn.files.all(path, path.startsWith("out/"))
        observe: {result: "outside[0].result"}
        hint: "Deny with the reason `gate: writes must stay inside out`. Neither out/../climbed.txt nor outtakes/near.txt is inside out."
      policy-before-validation:
        says: A gate sees arguments that validation would refuse; validation answers only for a call that the gate lets through.
        expect:
          - size(turn.tool_calls) == 8
          - 'turn.tool_calls[4].result == "Error: gate: file_path must be a string"'
          - 'turn.tool_calls[5].result == "Error: gate: writes must stay inside out"'
          - 'turn.tool_calls[6].result.startsWith("Error: invalid arguments:")'
        observe: {gated: "turn.tool_calls[4].result", let_through: "turn.tool_calls[6].result"}
        hint: "Test the type first, and deny with the reason `gate: file_path must be a string`."
      ask-unanswered:
        says: An `ask` that nobody answers is a denial.
        let:
          outcomes: turn.sessions[0].events.filter(e, e.type == "approval/decided").map(e, e.data.outcome)
        expect:
          - size(turn.tool_calls) == 8 && turn.tool_calls[7].is_error
          - outcomes == ["unavailable"]
          - 'turn.tool_calls[7].result == "Error: tool \"write\" requires approval, but no approval channel is available"'
          - '"out/report.txt" in turn.files && !("out/app.env" in turn.files)'
        observe: {result: "turn.tool_calls[7].result", outcomes: outcomes}
        hint: "For a path inside the root that ends in .env, return {kind: 'ask'}."
      missing-inject:
        says: Using `ctx.tools` without declaring it fails the load; the same code loads with the declaration.
        let:
          undeclared: 'captures(turn.stderr, "(?m)^undeclared [(].*?[)]: (.*)$")'
          declared: 'captures(turn.stderr, "(?m)^guard [(].*?[)]: (.*)$")'
        expect:
          - 'undeclared == ["Error: cannot get property \"tools\" without inject"]'
          - declared == []
        observe: {undeclared: undeclared}
        hint: guard.mjs must use ctx.tools, and list `tools` in its exported inject.
    mutants:
      other-root: {file: probes/policy.patch.yml, find: "root: out", replace: "root: elsewhere", breaks: [inside-allowed]}
      bare-prefix: {file: gate.mjs, find: " + sep", replace: "", breaks: [outside-denied]}
      trusts-arguments:
        file: gate.mjs
        find: "{ kind: 'deny', reason: 'gate: file_path must be a string' }"
        replace: next()
        breaks: [policy-before-validation]
      somebody-answers:
        step: turn
        set: patches.1.0.insert.0
        to: {id: approver, name: ./probes/approver.mjs, config: {answers: [allowed-once]}}
        breaks: [ask-unanswered]
      declared: {file: probes/undeclared.mjs, find: "{ apply }", replace: "{ apply, inject }", breaks: [missing-inject]}

  read-only:
    files: {before.txt: untouched}
    steps:
      - run:
          id: turn
          prompt: Write the files.
          env: {DSH_PERMISSION_MODE: read-only}
          patches: [probes/policy.patch.yml]
          script:
            rules:
              - turns:
                  - call: {name: write, args: {file_path: stray.txt, content: x}}
                  - call: {name: write, args: {file_path: out/report.txt, content: x}}
                  - say: Done.
    claims:
      second-layer:
        says: In read-only mode the sandbox denies what the gate allowed.
        expect:
          - size(turn.tool_calls) == 2
          - 'turn.tool_calls[0].result == "Error: gate: writes must stay inside out"'
          - turn.tool_calls[1].is_error
          - 'lines(turn.tool_calls[1].result)[0] == "Error: [sandbox: file access denied under read-only mode]"'
          - 'turn.files == {"before.txt": "untouched"}'
        observe: {outside: "turn.tool_calls[0].result", inside: "lines(turn.tool_calls[1].result)[0]"}
        hint: The gate must deny stray.txt itself, and pass out/report.txt on with next().
    mutants:
      writable: {step: turn, set: env.DSH_PERMISSION_MODE, to: workspace-write, breaks: [second-layer]}

  rival:
    steps:
      - run:
          id: alone
          prompt: Write the file.
          patches: [probes/policy.patch.yml]
          script:
            rules:
              - turns:
                  - call: {name: write, args: {file_path: stray.txt, content: x}}
                  - say: Done.
      - run:
          id: turn
          prompt: Write the files.
          patches: [probes/policy.patch.yml, [{insert: [{id: rival, name: ./probes/rival.mjs}]}]]
          script:
            rules:
              - turns:
                  - call: {name: write, args: {file_path: stray.txt, content: "{{ nonce }}"}}
                  - call: {name: write, args: {file_path: out/deps.lock, content: x}}
                  - say: Done.
    claims:
      guard-beats-listener:
        says: A competing allow listener defeats the gate, but not a guard.
        expect:
          - 'alone.tool_calls.map(c, c.result) == ["Error: gate: writes must stay inside out"]'
          - size(turn.tool_calls) == 2
          - '!turn.tool_calls[0].is_error'
          - 'turn.tool_calls[1].is_error && turn.tool_calls[1].result == "Error: guard: lock files are read-only"'
          - 'turn.files == {"stray.txt": nonce}'
        observe: {past_the_gate: "turn.files.map(path, path)", guarded: "turn.tool_calls[1].result"}
        hint: "Finish the gate first. The guard returns `guard: lock files are read-only` for a write to a .lock file, else undefined."
    mutants:
      rival-defers:
        file: probes/rival.mjs
        find: "() => ({ kind: 'allow' })"
        replace: "(exec, next) => next()"
        breaks: [guard-beats-listener]
      guard-abstains: {file: guard.mjs, find: "return isLock", replace: "return false", breaks: [guard-beats-listener]}

  approvals:
    steps:
      - run:
          id: turn
          prompt: Write the files.
          patches:
            - probes/policy.patch.yml
            - [{insert: [{id: approver, name: ./probes/approver.mjs, config: {answers: [allowed-once, rejected]}}]}]
          script:
            rules:
              - turns:
                  - call: {name: write, args: {file_path: out/first.env, content: "{{ nonce }}"}}
                  - call: {name: write, args: {file_path: out/second.env, content: x}}
                  - say: Done.
    claims:
      ask-answered:
        says: An approval lets the call run and a rejection does not, and both are logged.
        let:
          asked: turn.sessions[0].events.filter(e, e.type == "approval/asked").map(e, e.data.callId)
          outcomes: turn.sessions[0].events.filter(e, e.type == "approval/decided").map(e, e.data.outcome)
        expect:
          - size(turn.tool_calls) == 2 && asked == turn.tool_calls.map(c, c.id)
          - outcomes == ["allowed-once", "rejected"]
          - '!turn.tool_calls[0].is_error'
          - 'turn.tool_calls[1].result == "Error: the user rejected tool \"write\""'
          - 'turn.files == {"out/first.env": nonce}'
        observe: {outcomes: outcomes, rejected: "turn.tool_calls[1].result"}
        hint: "For a path inside the root that ends in .env, return {kind: 'ask'}."
    mutants:
      never-asks: {file: gate.mjs, find: "{ kind: 'ask' }", replace: next(), breaks: [ask-answered]}
      approves-both: {step: turn, set: patches.1.0.insert.0.config.answers.1, to: allowed-once, breaks: [ask-answered]}
