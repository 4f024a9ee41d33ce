- insert:
    - id: word-count
      name: ./word-count.mjs
      config:
        defaultUnit: lines
