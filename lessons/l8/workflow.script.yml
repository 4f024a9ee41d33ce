rules:
  # TODO: add a rule for the children. Each answer names the file that the child was asked about.

  - name: parent
    when: {prompt: PARENT-TASK}
    turns:
      # TODO: first call `workflow` with a pipeline over a.txt, b.txt and c.txt whose second stage throws for b.txt.
      - say: Reviewed.
