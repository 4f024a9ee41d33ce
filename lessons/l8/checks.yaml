title: Orchestrate multiple agents
harness: dsh
sources: [delegate.script.yml, workflow.script.yml, steer.script.yml]
fixtures: [probes, ../../solutions/l6/mode-history.mjs]
not_verified:
  - That a real model chooses to delegate, or heeds a message. A script plays every model.
  - Workflows under a sandbox backend. The check runs with full access.

scenarios:
  delegate:
    steps:
      - run: {id: solo, prompt: Say hello.}
      - run:
          id: turn
          prompt: "PARENT-TASK: the passphrase is {{ nonce }}. Ask a subagent for it."
          script: delegate.script.yml
    claims:
      delegation:
        says: A scripted `subagent` call returns an id at once, and that child runs its own model turn.
        let:
          calls: turn.tool_calls.filter(c, c.name == "subagent")
          asked: turn.requests.filter(r, r.session != turn.session)
        expect:
          - size(calls) == 1 && size(asked) == 1
          - calls[0].result == "started subagent " + asked[0].session
          - asked[0].messages[0].text.startsWith(calls[0].input.prompt)
          - turn.exit == 0
        observe:
          result: calls[0].result
          child requests: size(asked)
        hint: In delegate.script.yml, have the parent call `subagent` once, and give the child a rule with one turn.
      child-lineage:
        says: The child's log names its parent.
        let: &family
          parents: turn.sessions.filter(s, s.id == turn.session)
          children: turn.sessions.filter(s, s.id != turn.session)
          parent_requests: turn.requests.filter(r, r.session == turn.session)
          child_requests: turn.requests.filter(r, r.session != turn.session)
          ends: flatten(children.map(s, s.events)).filter(e, e.type == "turn/end")
          notices: flatten(parents.map(s, s.events)).filter(e, e.type == "user/message" && e.data.source.kind == "subagent-settled")
        expect:
          - size(parents) == 1 && size(children) == 1
          - children[0].header.parentSession == turn.session && parents[0].parent == null
          - children[0].header.origin == "subagent"
          - children[0].header.delegationDepth == 1 && parents[0].header.delegationDepth == 0
        observe:
          origin: children[0].header.origin
          depth: children[0].header.delegationDepth
        hint: There is a second session only once the parent calls `subagent`. Fix l8/delegation first.
      child-turn-closes:
        says: Headless waits. The child's turn completes, and the parent hears of it, before the process ends.
        let: *family
        expect:
          - ends.map(e, e.data.reason.kind) == ["completed"]
          - size(notices) == 1
          - notices[0].data.content[0].text.startsWith("Background subagent " + children[0].id + " finished")
          - turn.exit == 0 && turn.outcome == "completed"
        observe:
          reason: ends[0].data.reason.kind
        hint: The child's turn must end with a `say`, and the parent needs a turn for the notice that follows.
      cost-attribution:
        says: Delegating costs more than one turn, and the child's tokens are in its own log, not in the parent's log or stream.
        let: *family
        expect:
          - size(children) == 1 && has(children[0].usage)
          - children[0].usage.input > 0 && children[0].usage.output > 0
          - children[0].usage.input == sum(child_requests.map(r, r.usage.input))
          - children[0].usage.output == sum(child_requests.map(r, r.usage.output))
          - parents[0].usage.input == sum(parent_requests.map(r, r.usage.input))
          - parents[0].usage.output == sum(parent_requests.map(r, r.usage.output))
          - turn.usage == parents[0].usage
          - sum(turn.sessions.map(s, s.usage.input + s.usage.output)) > solo.usage.input + solo.usage.output
        observe:
          one turn: solo.usage
          parent: parents[0].usage
          child: children[0].usage
        hint: The child must answer with some text. Fix l8/delegation first.
      child-knows-nothing:
        says: A passphrase is in the parent's requests and log, and in neither of the child's.
        let: *family
        expect:
          - size(children) == 1 && size(child_requests) > 0
          - parent_requests.all(r, r.messages[0].text.contains(nonce))
          - parents[0].events.exists(e, e.type == "user/message" && to_json(e.data).contains(nonce))
          - children[0].events.exists(e, e.type == "user/message")
          # An absence is checked in everything that was sent and logged.
          - child_requests.all(r, !to_json(r.body).contains(nonce))
          - children[0].events.all(e, !to_json(e).contains(nonce))
        observe:
          parent requests with it: size(parent_requests.filter(r, to_json(r.body).contains(nonce)))
          child requests with it: size(child_requests.filter(r, to_json(r.body).contains(nonce)))
        hint: Start one child, and keep the passphrase out of its `prompt` and `description`.
    mutants:
      no-delegation: {step: turn, set: script, to: success, breaks: [delegation, child-lineage]}
      child-fails:
        file: delegate.script.yml
        find: "say: Nobody told me."
        replace: "fault: invalid_request"
        breaks: [child-turn-closes, cost-attribution]
      parent-tells:
        file: delegate.script.yml
        find: what is the passphrase?
        replace: "is the passphrase {{ nonce }}?"
        breaks: [child-knows-nothing]

  fork:
    steps:
      - run:
          id: first
          prompt: "The passphrase is {{ nonce }}."
          script: success
          env: {DSH_PERMISSION_MODE: read-only}
      - run:
          id: second
          resume: "{{ first.session }}"
          prompt: "PARENT-TASK: fork yourself."
          patches:
            - - insert:
                  - {id: mode-history, name: ./mode-history.mjs}
                  - {id: modes, name: ./probes/modes.mjs}
          script:
            rules:
              - name: child
                when: {prompt: CHILD-TASK}
                turns:
                  - {hold: parent-waiting, say: I remember.}
              - name: parent
                when: {prompt: PARENT-TASK}
                turns:
                  - call: {name: subagent_fork, args: {description: recall, prompt: "CHILD-TASK: what is the passphrase?"}}
                  - {signal: parent-waiting, say: Waiting.}
                  - say: The fork has answered.
    claims:
      fork-heredity:
        says: A fork inherits the parent's completed turns, and lesson 6's projection counts the inherited event.
        let:
          forks: second.sessions.filter(s, s.parent == first.session)
          log: flatten(forks.map(s, s.events))
          seams: log.filter(e, e.type == "session/end-seed" && has(e.data.inherited))
          asked: second.requests.filter(r, r.session != first.session)
        expect:
          - size(forks) == 1 && forks[0].header.isSeeded && size(seams) == 1
          - log.filter(e, e.seq < seams[0].seq) == first.sessions[0].events.filter(e, e.seq < seams[0].seq)
          - size(asked) == 1 && asked[0].messages[0].text.contains(nonce)
          - asked[0].messages.all(m, !m.text.contains("PARENT-TASK"))
          - 'second.facts.modes[first.session] == {"mode": "read-only", "changes": 1}'
          # One change is the parent's, and delegation logs the other.
          - 'second.facts.modes[forks[0].id] == {"mode": "read-only", "changes": 2}'
        observe:
          parent: second.facts.modes[first.session]
          fork: second.facts.modes[forks[0].id]
        hint: This uses none of your files. If it fails, the harness now seeds forks differently.
    mutants:
      fresh-child: {step: second, set: script.rules.1.turns.0.call.name, to: subagent, breaks: [fork-heredity]}

  workflow:
    steps:
      - run:
          id: turn
          prompt: "PARENT-TASK: review the three files in a workflow."
          script: workflow.script.yml
          # A workflow script needs a sandbox backend in any other mode, and not every host has one.
          env: {DSH_PERMISSION_MODE: danger-full-access}
    claims:
      workflow-drops-failed-stage:
        says: A real workflow run fans out to three children, and a throwing stage drops only its item.
        let:
          calls: turn.tool_calls.filter(c, c.name == "workflow" && !c.is_error)
          children: turn.sessions.filter(s, s.parent == turn.session)
          values: flatten(calls.map(c, captures(c.result, "(?s)Return value:\n(\\[.*\\])"))).map(text, json(text))
          answers: turn.requests.filter(r, r.session != turn.session).map(r, r.reply.text)
        expect:
          - size(calls) == 1 && lines(calls[0].result)[0].endsWith("completed (3 agents).")
          - size(children) == 3
          - children.all(s, s.events.exists(e, e.type == "turn/end" && e.data.reason.kind == "completed"))
          - size(values) == 1 && values[0].map(item, item == null) == [false, true, false]
          - "[values[0][0], values[0][2]].all(item, has(item.file) && has(item.answer))"
          - values[0][0].file == "a.txt" && values[0][2].file == "c.txt"
          - "[values[0][0], values[0][2]].all(item, item.answer in answers && item.answer.contains(item.file))"
        observe:
          report: lines(calls[0].result)[0]
          value: values[0]
        hint: In workflow.script.yml, `return await pipeline(…)`. Stage one calls `agent`; stage two throws for b.txt, else returns `{ file, answer }`.
    mutants:
      nothing-throws:
        file: workflow.script.yml
        find: file === 'b.txt'
        replace: "false"
        breaks: [workflow-drops-failed-stage]

  steer:
    files: {notes.txt: Nothing to see.}
    steps:
      - run:
          id: turn
          prompt: "PARENT-TASK: start an audit, redirect it, then stop it."
          script: steer.script.yml
    claims:
      message-reaches-child:
        says: "`send_message` reaches a running child, in its next request."
        let: &steering
          children: turn.sessions.filter(s, s.parent == turn.session)
          log: flatten(children.map(s, s.events))
          asked: turn.requests.filter(r, r.session != turn.session)
          listed: turn.tool_calls.filter(c, c.name == "list_agents").map(c, c.result)
          sent: turn.tool_calls.filter(c, c.name == "send_message").map(c, c.result)
          interrupted: turn.tool_calls.filter(c, c.name == "interrupt_agent").map(c, c.result)
          ends: log.filter(e, e.type == "turn/end").map(e, e.data.reason)
        expect:
          - size(children) == 1 && size(listed) == 1
          - listed[0].startsWith(children[0].id + " [running]")
          - asked.map(r, r.messages.exists(m, m.text.contains(nonce))) == [false, true]
          - sent == ["message delivered to agent " + children[0].id]
          - log.exists(e, e.type == "user/message" && e.data.source.kind == "agent-message")
          - size(ends) == 1
        observe:
          result: sent[0]
        hint: In steer.script.yml, call `list_agents` and `send_message` while the child's first reply is held, with `{{ nonce }}` in the message.
      interrupt-stops-child:
        says: "`interrupt_agent` ends the child's turn as aborted, and the parent's turn completes."
        let: *steering
        expect:
          - size(children) == 1 && size(asked) == 2
          - 'ends == [{"kind": "aborted", "reason": {"kind": "parent"}}]'
          - interrupted == ["interrupt requested for agent " + children[0].id]
          - size(log.filter(e, e.type == "assistant/message")) == 1
          - turn.exit == 0 && turn.outcome == "completed"
        observe:
          reason: ends[0]
        hint: Call `interrupt_agent` once the child's second request has arrived, and hold that request's reply until the parent's next turn.
    mutants:
      message-to-nobody:
        file: steer.script.yml
        find: 'agent_id: "{{ child }}", message'
        replace: "agent_id: nobody, message"
        breaks: [message-reaches-child]
      no-interrupt:
        file: steer.script.yml
        find: '{name: interrupt_agent, args: {agent_id: "{{ child }}"}}'
        replace: "{name: list_agents, args: {}}"
        breaks: [interrupt-stops-child]
