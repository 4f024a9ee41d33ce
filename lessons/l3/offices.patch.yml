# TODO: these two clocks collide. Give each office a group that isolates `clock`.
- insert:
    - {id: east-clock, name: ./clock.mjs, config: {zone: Asia/Tokyo}}
    - {id: east-desk, name: ./desk.mjs, config: {label: east}}
    - {id: west-clock, name: ./clock.mjs, config: {zone: America/Lima}}
    - {id: west-desk, name: ./desk.mjs, config: {label: west}}
