rules:
  - name: child
    when: {prompt: CHILD-TASK}
    turns:
      # TODO: hold this reply until the parent has sent its message.
      - call: {name: read, args: {file_path: notes.txt}}
      # TODO: hold this one until the parent has interrupted.
      - say: Too late.

  - name: parent
    when: {prompt: PARENT-TASK}
    turns:
      - call:
          name: subagent
          args: {description: audit, prompt: "CHILD-TASK: audit the notes."}
      # TODO: add a turn that calls `list_agents` and `send_message`, and one that calls `interrupt_agent`.
      - say: Stopped.
    # The notice that the child has stopped may cost the parent one more request.
    repeat_last: true
