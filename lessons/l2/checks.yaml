title: Register a tool, compose with config
harness: dsh
sources: [word-count.mjs, word-count.patch.yml]
fixtures: [probes]
not_verified:
  - Whether a real model chooses `word_count` from its description. The calls are scripted.

scenarios:
  calls:
    files: &files
      poem.txt: "the quick  brown fox\njumps over\nthe lazy dog\n"
      unique.txt: "{{ nonce }} {{ nonce }}\n"
    steps:
      - run:
          id: turn
          prompt: Measure the files.
          patches: [word-count.patch.yml, &results [{insert: [{id: results, name: ./probes/results.mjs}]}]]
          script:
            rules:
              - turns:
                  - call: {name: word_count, args: {path: poem.txt}}
                  - call: {name: word_count, args: {path: poem.txt, unit: words}}
                  - call: {name: word_count, args: {path: unique.txt, unit: chars}}
                  - call: {name: word_count, args: {path: absent.txt, unit: paragraphs}}
                  - call: {name: word_count, args: {path: absent.txt, unit: words}}
                  - say: Done.
    claims:
      config-reaches-tool:
        says: With no `unit` argument, `word_count` uses the configured default unit.
        let:
          load_errors: 'captures(turn.stderr, "(?m)^word-count [(].*?[)]: (.*)$")'
        expect:
          - load_errors == []
          - size(turn.tool_calls) == 5
          - '!has(turn.tool_calls[0].input.unit)'
          - turn.tool_calls[0].result == "3 lines"
        observe: {result: "turn.tool_calls[0].result"}
        hint: "Set `defaultUnit: lines` in the row's config and fall back to it in execute. A final line break starts no new line."
      argument-overrides:
        says: An explicit `unit` wins over the configured one.
        expect:
          - size(turn.tool_calls) == 5
          - 'turn.facts.config == {"defaultUnit": "lines"}'
          - turn.tool_calls[1].result == "9 words"
        observe: {result: "turn.tool_calls[1].result"}
        hint: With the row configured for lines, prefer args.unit. Words are runs of characters that are not white space.
      scripted-call:
        says: A scripted model call runs the tool, and the count that goes back equals one computed from the file.
        let:
          expected: string(size(turn.files["unique.txt"])) + " chars"
        expect:
          - turn.exit == 0 && turn.text == "Done."
          - size(turn.requests) == 6 && "word_count" in turn.requests[0].tools
          - turn.files["unique.txt"].contains(nonce)
          - flatten(turn.requests[3].messages.map(m, m.results))[2].text == expected
        observe: {arguments: "turn.tool_calls[2].input"}
        hint: Read the file at args.path and count every character, white space included. Render `COUNT UNIT`.
      bad-arguments-rejected:
        says: Invalid arguments are refused before the tool's body runs; with valid ones, the body fails on the same missing file.
        expect:
          - size(turn.tool_calls) == 5 && size(turn.facts.results) == 5
          - turn.tool_calls[3].is_error && turn.facts.results[3].code == "INVALID_ARGS"
          - 'turn.tool_calls[3].result.startsWith("Error: invalid arguments: \"unit\" must be one of")'
          - turn.tool_calls[4].is_error && turn.tool_calls[4].result.contains("ENOENT")
        observe: {refusal: "turn.tool_calls[3].result", code: "turn.facts.results[3].code"}
        hint: Give the `unit` parameter an `enum`, and let the error of reading a missing file escape from execute.
      value-and-content:
        says: A result has a canonical value and rendered content, and the model gets only the content.
        let:
          sent: flatten(turn.requests[2].messages.map(m, m.results)).map(r, r.text)
        expect:
          - size(turn.facts.results) == 5 && size(sent) == 2
          - 'turn.facts.results[1].value == {"unit": "words", "count": 9}'
          - 'turn.facts.results[1].content == [{"type": "text", "text": "9 words"}]'
          - sent[1] == "9 words"
        observe: {value: "turn.facts.results[1].value", sent: "sent[1]"}
        hint: Return {unit, count} from execute, and make render give one text block such as `9 words`.
    mutants:
      config-ignored: {file: word-count.mjs, find: "?? config.defaultUnit", replace: "?? 'words'", breaks: [config-reaches-tool]}
      argument-ignored: {file: word-count.mjs, find: "args.unit ?? ", replace: "", breaks: [argument-overrides]}
      miscounts: {file: word-count.mjs, find: "[...text]", replace: "[...text.trim()]", breaks: [scripted-call]}
      any-unit: {file: word-count.mjs, find: "enum: units, ", replace: "", breaks: [bad-arguments-rejected]}
      renders-the-value:
        file: word-count.mjs
        find: "`${value.count} ${value.unit}`"
        replace: JSON.stringify(value)
        breaks: [value-and-content]

  bad-config:
    allow_unloaded: [word-count, spy-bad]
    steps:
      - run:
          id: boot
          mode: idle
          patches:
            - word-count.patch.yml
            - probes/bad-unit.patch.yml
            - - insert:
                  - {id: spy-good, name: ./probes/spy.mjs, config: {defaultUnit: chars}}
                  - {id: spy-bad, name: ./probes/spy.mjs, config: {defaultUnit: paragraphs}}
                  - {id: tool-names, name: ./probes/tools.mjs}
      - run:
          id: dump
          mode: bare
          args: [--profile, headless, --dump-config]
          patches: [word-count.patch.yml, probes/bad-unit.patch.yml]
    claims:
      bad-config-rejected:
        says: An invalid unit is rejected before `apply` runs, and the harness boots without the tool.
        let:
          reasons: 'captures(boot.stderr, "(?m)^word-count [(].*?[)]: (.*)$")'
          applied: 'captures(boot.stderr, "(?m)^applied: (.*)$")'
        expect:
          - 'reasons == ["ValidationError: invalid config:"]'
          - 'lines(boot.stderr).exists(l, l.matches("defaultUnit expected .* but got \"paragraphs\""))'
          - applied == ["chars"]
          - boot.exit == 0 && "read" in boot.facts.tools && !("word_count" in boot.facts.tools)
        observe: {reasons: reasons, applied: applied}
        hint: In Config, make defaultUnit a Schema.union of the three units.
      dump-does-not-validate:
        says: "`--dump-config` prints that same rejected config without complaint."
        let:
          dumped: 'captures(dump.stdout, "(?m)^- id: word-count\n  name: (?:.*\n    )?.*\n  config:\n    defaultUnit: (.*)$")'
        expect:
          - dumped == ["paragraphs"]
          - dump.exit == 0 && dump.stderr == ""
          - 'lines(boot.stderr).exists(l, l.matches("^word-count .*: ValidationError"))'
        observe: {dumped: dumped, exit: dump.exit}
        hint: Keep the row's id `word-count`. The contrast also needs a Config that rejects `paragraphs` at boot.
    mutants:
      any-default: {file: word-count.mjs, find: "Schema.union(units)", replace: "Schema.string()", breaks: [bad-config-rejected]}
      valid-unit:
        file: probes/bad-unit.patch.yml
        find: paragraphs
        replace: chars
        breaks: [bad-config-rejected, dump-does-not-validate]

  overlays:
    files: *files
    steps:
      - run:
          id: turn
          prompt: Measure the poem.
          patches:
            - word-count.patch.yml
            - [{id: word-count, config: {defaultUnit: chars, note: first}}]
            - [{id: word-count, config: {note: last}}]
            - *results
          script:
            rules:
              - turns:
                  - call: {name: word_count, args: {path: poem.txt}}
                  - say: Done.
    claims:
      last-overlay-wins:
        says: Of two overlays the last wins and replaces all of `config`, so a key that it omits returns to the schema's default.
        expect:
          - size(turn.tool_calls) == 1
          - 'turn.facts.config == {"note": "last"}'
          - turn.tool_calls[0].result == "9 words"
        observe: {config: turn.facts.config, result: "turn.tool_calls[0].result"}
        hint: The last overlay sets no defaultUnit, so Config must default it to words.
    mutants:
      last-overlay-empty: {step: turn, set: patches.2, to: [{id: word-count}], breaks: [last-overlay-wins]}
