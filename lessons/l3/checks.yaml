title: Services, isolation and hot reload
harness: dsh
sources: [clock.mjs, desk.mjs, offices.patch.yml]
fixtures: [probes]
not_verified:
  - The plugin manager is called as a service. Its page in the web app is not opened.

scenarios:
  provided:
    steps:
      - run:
          id: boot
          mode: idle
          patches: [probes/office.patch.yml, &states [{insert: [{id: states, name: ./probes/states.mjs}]}]]
    claims:
      service-consumed:
        says: One plugin uses a service that another provides, although its row comes first.
        let:
          desks: 'captures(boot.stderr, "(?m)^desk ([a-z]+: .*)$")'
          load_errors: 'captures(boot.stderr, "(?m)^(?:clock|desk) [(].*?[)]: (.*)$")'
        expect:
          - load_errors == []
          - 'desks == ["main: Europe/Oslo"]'
          - 'boot.facts.root_clock != null && boot.facts.root_clock.zone == "Europe/Oslo"'
          - boot.facts.states.clock == 2 && boot.facts.states.desk == 2
        observe: {desks: desks, desk_state: boot.facts.states.desk}
        hint: Call ctx.provide in clock.mjs. In desk.mjs, list `clock` in inject and print ctx.clock.zone.
    mutants:
      fixed-zone: {file: clock.mjs, find: config.zone, replace: "'UTC'", breaks: [service-consumed]}

  stranded:
    allow_unloaded: [desk]
    steps:
      - run: {id: boot, mode: idle, patches: [probes/office.patch.yml, [{id: clock, disabled: true}], *states]}
    claims:
      consumer-stranded:
        says: With the provider disabled, the consumer is pending and its `apply` does not run.
        let:
          reasons: 'captures(boot.stderr, "(?m)^desk [(].*?[)]: (.*)$")'
        expect:
          - 'reasons == ["pending (waiting for service: clock)"]'
          - boot.exit == 0 && boot.facts.states.desk == 0
          - '!lines(boot.stderr).exists(l, l.startsWith("desk main:"))'
        observe: {reasons: reasons, desk_state: boot.facts.states.desk}
        hint: A plugin waits only for the services in its exported inject list.
    mutants:
      provider-enabled: {step: boot, set: patches.1.0.disabled, to: false, breaks: [consumer-stranded]}

  offices:
    steps:
      - run: {id: boot, mode: idle, patches: [offices.patch.yml, *states]}
    claims:
      isolation:
        says: Two groups that isolate one service name each see their own provider, and the root sees neither.
        let:
          east: 'captures(boot.stderr, "(?m)^desk east: (.*)$")'
          west: 'captures(boot.stderr, "(?m)^desk west: (.*)$")'
        expect:
          - east == ["Asia/Tokyo"]
          - west == ["America/Lima"]
          - boot.facts.root_clock == null
        observe: {east: east, west: west, root: boot.facts.root_clock}
        hint: "In offices.patch.yml, put each clock and its desk in a `cordis:group` row with `isolate: {clock: true}`."
    mutants:
      west-not-isolated:
        file: offices.patch.yml
        find: "isolate: {clock: true}\n      config:\n        - {id: west-clock"
        replace: "config:\n        - {id: west-clock"
        breaks: [isolation]

  reload:
    steps:
      - run:
          id: boot
          mode: idle
          patches:
            - probes/reload.patch.yml
            - [{insert: [{id: edition, name: ./probes/edition.mjs}, {id: editor, name: ./probes/editor.mjs}]}]
    claims:
      hot-reload:
        says: Editing a plugin's file disposes the old code and applies the new, in the same process.
        let:
          story: 'captures(boot.stderr, "(?m)^([a-z]+ edition [a-z]+) in [0-9]+$")'
          pids: 'captures(boot.stderr, "(?m)^[a-z]+ edition [a-z]+ in ([0-9]+)$")'
        expect:
          - story == ["first edition started", "first edition stopped", "second edition started", "second edition stopped"]
          - pids.all(pid, pid == string(boot.pid))
        observe: {story: story}
        hint: The `hmr` row must be enabled, with the plugin's directory in `root`.
    mutants:
      hmr-off: {file: probes/reload.patch.yml, find: "disabled: false", replace: "disabled: true", breaks: [hot-reload]}

  manager:
    vars:
      profile: "{{ src }}/../headless"
    steps:
      - write: {path: "{{ profile }}/package.json", copy: "{{ src }}/probes/profile.json"}
      - write: {path: "{{ profile }}/node_modules/lamp-bundle", copy: "{{ src }}/probes/bundle"}
      - run:
          id: boot
          mode: idle
          patches: [[{id: hmr, disabled: false}, {insert: [{id: manager, name: ./probes/manager.mjs}]}]]
    claims:
      manager-toggles-bundle-row:
        says: The plugin manager lists a bundle's row and switches it off and on by its entry id, but not by its row id.
        let:
          ids: boot.facts.listed.filter(p, p.moduleName == "lamp-bundle" && p.enabled).map(p, p.entryId)
        expect:
          - ids == ["include:lamp"]
          - boot.facts.bare.result.error.code == "unknown-plugin" && boot.facts.bare.lamp == "lit"
          - boot.facts.off.result.application == "applied" && boot.facts.off.lamp == null
          - boot.facts.on.result.application == "applied" && boot.facts.on.lamp == "lit"
        observe: {ids: ids, by_entry_id: boot.facts.off.result.application, by_row_id: boot.facts.bare.result.error.code}
        hint: A switch takes effect at once only while the `hmr` row is enabled.
    mutants:
      needs-restart: {step: boot, set: patches.0.0.disabled, to: true, breaks: [manager-toggles-bundle-row]}
