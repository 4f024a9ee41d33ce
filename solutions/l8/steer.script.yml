rules:
  - name: child
    when: {prompt: CHILD-TASK}
    turns:
      - signal: child-started
        hold: message-sent
        call: {name: read, args: {file_path: notes.txt}}
      - signal: child-steered
        hold: interrupt-sent
        say: Too late.

  - name: parent
    when: {prompt: PARENT-TASK}
    turns:
      - call:
          name: subagent
          args: {description: audit, prompt: "CHILD-TASK: audit the notes."}
      - hold: child-started
        capture: {child: 'started subagent (\S+)'}
        call:
          - {name: list_agents, args: {}}
          - {name: send_message, args: {agent_id: "{{ child }}", message: "Look for {{ nonce }}."}}
      - signal: message-sent
        hold: child-steered
        capture: {child: 'started subagent (\S+)'}
        call: {name: interrupt_agent, args: {agent_id: "{{ child }}"}}
      - signal: interrupt-sent
        say: Stopped.
    # The notice that the child has stopped may cost the parent one more request.
    repeat_last: true
