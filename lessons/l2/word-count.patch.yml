- insert:
    - id: word-count
      name: ./word-count.mjs
      # TODO: give this row a config whose defaultUnit is lines.
