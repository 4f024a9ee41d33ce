rules:
  - name: child
    when: {prompt: REVIEW}
    turns:
      - capture: {file: 'REVIEW (\S+)'}
        say: "{{ file }} is fine."

  - name: parent
    when: {prompt: PARENT-TASK}
    turns:
      - call:
          name: workflow
          args:
            meta: {name: review, description: Review three files.}
            script: |
              return await pipeline(
                ['a.txt', 'b.txt', 'c.txt'],
                (file) => agent(`REVIEW ${file}`),
                (answer, file) => {
                  if (file === 'b.txt') throw new Error('unreadable')
                  return { file, answer }
                },
              )
      - say: Reviewed.
