- insert:
    - id: protect
      name: ./index.mjs
      config: {names: [package-lock.json]}
