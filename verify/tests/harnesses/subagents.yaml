# Starts a subagent with each harness's own tool. pi has no such tool.
scenarios:
  delegates:
    timeout: 500
    steps:
      - run:
          id: turn
          prompt: PARENT-TASK
          script:
            rules:
              - when: {prompt: PARENT-TASK, offers: spawn_agent}
                turns:
                  - {call: {name: spawn_agent, args: {message: CHILD-TASK}}, optional: true}
                  - capture: {child: 'agent_id\W+([0-9a-f-]{36})'}
                    call: {name: wait_agent, args: {targets: ["{{ child }}"], timeout_ms: 400000}}
                    optional: true
                  - &done {say: Parent done., optional: true}
              - when: {prompt: PARENT-TASK, offers: Agent}
                turns:
                  - {call: {name: Agent, args: {description: d, prompt: CHILD-TASK, run_in_background: false}}, optional: true}
                  - *done
              - when: {prompt: PARENT-TASK, offers: task}
                turns:
                  - {call: {name: task, args: {description: d, prompt: CHILD-TASK, subagent_type: general}}, optional: true}
                  - *done
              - when: {prompt: PARENT-TASK, offers: invoke_agent}
                turns:
                  - {call: {name: invoke_agent, args: {agent_name: generalist, prompt: CHILD-TASK}}, optional: true}
                  - *done
              - when: {prompt: PARENT-TASK, offers: subagent}
                # The child runs in the background, and its completion starts another turn.
                repeat_last: true
                turns:
                  - {call: {name: subagent, args: {description: d, prompt: CHILD-TASK}}, optional: true}
                  - *done
              - when: {prompt: CHILD-TASK, offers: complete_task}
                turns:
                  - call: {name: complete_task, args: {result: {response: Child done.}}}
                    usage: &usage {input: 77, output: 7}
                    optional: true
              - when: {prompt: CHILD-TASK}
                turns: [{say: Child done., usage: *usage, optional: true}]
    claims:
      child:
        says: The subagent has a separate session and conversation.
        expect:
          - turn.text == "Parent done."
          - size(turn.sessions) == 2 && turn.sessions[0].id == turn.session
          - turn.sessions[1].parent == turn.session && turn.sessions[1].usage.input == 77
          - size(turn.requests.filter(r, r.previous == null)) == 2
          - size(turn.tool_calls) > 0 && turn.tool_calls.all(c, c.name != "complete_task" && c.result != null)
