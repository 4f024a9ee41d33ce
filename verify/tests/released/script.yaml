rules:
  - name: greeting
    when: {prompt: Hello}
    turns:
      - {say: Hello from the script., usage: {input: 10, output: 5}}
