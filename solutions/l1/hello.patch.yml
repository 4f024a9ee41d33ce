- insert:
    - id: hello
      name: ./hello.mjs
