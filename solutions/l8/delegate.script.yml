rules:
  - name: child
    when: {prompt: CHILD-TASK}
    turns:
      - hold: parent-waiting
        say: Nobody told me.

  - name: parent
    when: {prompt: PARENT-TASK}
    turns:
      - call:
          name: subagent
          args: {description: ask, prompt: "CHILD-TASK: what is the passphrase?"}
      - signal: parent-waiting
        say: Waiting.
      - say: The child has answered.
