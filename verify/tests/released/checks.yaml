name: released
title: Files made by release 0.1.0
harness: driver.yaml
sources: [ask.sh]
scenarios:
  inline:
    vars: {version: "1.10"}
    steps:
      - run: &ask {id: turn, prompt: Hello, script: {rules: [{turns: [{say: "Version {{ version }}."}]}]}}
    claims:
      inline-reply:
        says: An inline script answers.
        let: &reply {reply: "json(turn.text).choices[0].message.content"}
        expect: [turn.exit == 0, reply == "Version 1.10."]
        observe: {reply: reply}
    mutants:
      other-text: {step: turn, set: script.rules.0.turns.0.say, to: Other., breaks: [inline-reply]}
  file:
    steps: [run: {<<: *ask, script: script.yaml}]
    claims:
      file-reply: {says: A script file answers., let: *reply, expect: [reply == "Hello from the script."]}
  taped:
    steps: [run: {id: turn, prompt: "Hello from {{ workspace }}", tape: tape}]
    claims:
      taped-reply: {says: A tape answers., let: *reply, expect: [reply == "Hello from the script."]}
