- insert:
    - id: east
      name: cordis:group
      group: true
      isolate: {clock: true}
      config:
        - {id: east-clock, name: ./clock.mjs, config: {zone: Asia/Tokyo}}
        - {id: east-desk, name: ./desk.mjs, config: {label: east}}
    - id: west
      name: cordis:group
      group: true
      isolate: {clock: true}
      config:
        - {id: west-clock, name: ./clock.mjs, config: {zone: America/Lima}}
        - {id: west-desk, name: ./desk.mjs, config: {label: west}}
