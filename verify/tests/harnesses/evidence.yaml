# Claims about the evidence that must pass on every harness.
scenarios:
  turns:
    timeout: 500
    steps:
      - run:
          id: first
          prompt: --help
          script:
            rules:
              - when: {prompt: --help}
                turns:
                  - {think: Ponder., say: Looking., shell: [printf one-%s 2, printf two-%s 4], usage: {input: 10, output: 1}}
                  - {say: Done é🦀., usage: {input: 100, output: 20, cache_read: 60}}
      - run:
          id: second
          prompt: Again.
          resume: "{{ first.session }}"
          script: {rules: [{when: {prompt: Again.}, turns: [{say: Done again., usage: {input: 1000, output: 300}}]}]}
      - run: {id: rejected, prompt: Fail., script: {rules: [{turns: [{fault: {status: 403, message: no entry}}]}]}}
    claims:
      answer:
        says: The text is the last reply's, and a prompt may look like a flag.
        expect:
          - first.outcome == "completed" && first.error == null && first.text == "Done é🦀."
      calls:
        says: Calls have the provider's ids and names, and their own results.
        let:
          sent_calls: first.requests[0].reply.calls
        expect:
          - size(first.tool_calls) == 2
          - sent_calls.all(m, first.tool_calls.exists_one(c, c.id == m.id && c.name == m.name && c.input == m.input))
          - first.tool_calls.exists(c, c.id == sent_calls[0].id && c.result.contains("one-2"))
          - first.tool_calls.exists(c, c.id == sent_calls[1].id && c.result.contains("two-4"))
          - 'first.tool_calls.all(c, harness.name == "codex" ? !has(c.is_error) : !c.is_error)'
      usage:
        says: The stream and the log both report the total input tokens.
        expect:
          - first.usage.input == 110 && first.usage.output == 21
          - first.logs == "complete" && size(first.sessions) == 1 && first.sessions[0].id == first.session
          - first.sessions[0].usage == first.usage && first.sessions[0].parent == null
      resume:
        says: A resumed step's evidence covers only its own turn.
        expect:
          - second.session == first.session && second.text == "Done again."
          - second.requests[0].messages.exists(m, m.role == "assistant" && m.text == "Done é🦀.")
          - size(second.sessions) == 1 && size(second.sessions[0].earlier) > 0
          - second.usage.input == 1000 && second.usage.output == 300
          - second.sessions[0].usage == second.usage
      failure:
        says: A failure has its message, no answer and no usage.
        expect:
          - rejected.outcome == "failed" && rejected.error.contains("no entry")
          - rejected.text == "" && !has(rejected.usage)
