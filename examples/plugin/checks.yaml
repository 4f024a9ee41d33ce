name: protect
title: Keep the model from changing protected files
harness: dsh
sources: [index.mjs, protect.patch.yml]
not_verified:
  - A shell command can still change a protected file.
scenarios:
  two-writes:
    steps:
      - run:
          id: turn
          prompt: Write both files.
          patches: [protect.patch.yml]
          script:
            rules:
              - turns:
                  - call: {name: write, args: {file_path: package-lock.json, content: "{{ nonce }}"}}
                  - call: {name: write, args: {file_path: notes.txt, content: "{{ nonce }}"}}
                  - say: Done.
    claims:
      protected-file-refused:
        says: A write to a protected file is refused with the reason, and no file appears.
        expect:
          - size(turn.tool_calls) == 2
          - 'turn.tool_calls[0].result == "Error: package-lock.json is protected"'
          - '!("package-lock.json" in turn.files)'
        observe:
          result: turn.tool_calls[0].result
        hint: The guard must return its reason.
      other-file-written:
        says: A write to any other file goes through.
        expect:
          - turn.outcome == "completed"
          - '"notes.txt" in turn.files && turn.files["notes.txt"] == nonce'
        observe:
          files: turn.files
    mutants:
      write-unguarded: {file: index.mjs, find: "'write', ", replace: "", breaks: [protected-file-refused]}
      protects-everything: {file: index.mjs, find: config.names.includes(name), replace: "true", breaks: [other-file-written]}
