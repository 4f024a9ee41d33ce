# TODO: this tries to change a row that does not exist. Make it add one.
- id: hello
  name: ./hello.mjs
