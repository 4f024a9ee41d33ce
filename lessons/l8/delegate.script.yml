rules:
  # TODO: add a rule for the child, matched by a word that only its prompt holds.

  - name: parent
    when: {prompt: PARENT-TASK}
    turns:
      # TODO: call `subagent`, say that you are waiting, then answer the notice that the child has finished.
      - say: I did it myself.
