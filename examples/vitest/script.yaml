rules:
  - name: complete
    when: {prompt: a short story}
    turns:
      - say: Once upon a time, é🦀.
  - name: truncated-once
    when: {prompt: a flaky story}
    turns:
      - attempts: [partial_eof]
        say: The whole story.
