# Runs unchanged on every harness: verify examples/shell-round-trip.yaml --harness codex
scenarios:
  shell:
    files: {notes.txt: "{{ nonce }}"}
    steps:
      - run:
          id: turn
          prompt: Copy the notes.
          script:
            rules:
              - turns:
                  - shell: cp notes.txt copy.txt && cat copy.txt
                  - say: Done.
    claims:
      command-runs:
        says: The harness runs the model's command in the workspace.
        expect:
          - '"copy.txt" in turn.files && turn.files["copy.txt"] == nonce'
      output-is-sent:
        says: The command's output reaches the model.
        let:
          results: flatten(turn.requests[size(turn.requests) - 1].messages.map(m, m.results))
        expect:
          - size(turn.tool_calls) == 1 && turn.tool_calls[0].result.contains(nonce)
          - size(results) == 1 && results[0].text.contains(nonce)
      answer-is-reported:
        says: The turn ends with the model's answer.
        expect:
          - turn.exit == 0 && turn.outcome == "completed" && turn.text == "Done."
    mutants:
      other-command:
        {step: turn, set: script.rules.0.turns.0.shell, to: echo nothing, breaks: [command-runs, output-is-sent]}
      other-answer: {step: turn, set: script.rules.0.turns.1.say, to: Not done., breaks: [answer-is-reported]}
