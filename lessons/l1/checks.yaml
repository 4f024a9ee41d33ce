title: Mount your first plugin
harness: dsh
sources: [hello.mjs, hello.patch.yml]
fixtures: [probes]
not_verified:
  - "`dsh plugin add` is not run, since it needs pnpm. The bundles are linked and copied into the profile directly."

scenarios:
  lifecycle:
    steps:
      - run:
          id: boot
          mode: idle
          patches: [hello.patch.yml, [{insert: [{id: ready, name: ./probes/ready.mjs}]}]]
    claims:
      activates:
        says: A mounted plugin's `apply` runs, once, before the harness is ready.
        let:
          said: 'lines(boot.stderr).filter(l, l in ["hello: active", "harness: ready"])'
          load_errors: 'captures(boot.stderr, "(?m)^hello [(].*?[)]: (.*)$")'
        expect:
          - load_errors == []
          - boot.exit == 0
          - 'said == ["hello: active", "harness: ready"]'
        observe: {said: said}
        hint: "Put the row under `insert` in hello.patch.yml, and print `hello: active` with console.error."
      effect-disposed:
        says: The disposer of its effect runs at shutdown, after activation.
        let:
          said: 'lines(boot.stderr).filter(l, l in ["hello: active", "harness: ready", "hello: disposed"])'
        expect:
          - boot.exit == 0
          - 'said == ["hello: active", "harness: ready", "hello: disposed"]'
        observe: {said: said}
        hint: "The function given to ctx.effect must return a function, and that one prints `hello: disposed`."
    mutants:
      row-disabled:
        file: hello.patch.yml
        find: "name: ./hello.mjs"
        replace: "name: ./hello.mjs\n      disabled: true"
        breaks: [activates, effect-disposed]
      disposed-at-once: {file: hello.mjs, find: "return () => console", replace: console, breaks: [effect-disposed]}

  quiet-failures:
    allow_unloaded: [throws, waits, outside, ghost]
    steps:
      - write: {path: "{{ scratch }}/loose/imports.mjs", copy: "{{ src }}/probes/imports.mjs"}
      - run:
          id: boot
          prompt: Say something.
          patches:
            - - insert:
                  - {id: throws, name: ./probes/throws.mjs}
                  - {id: waits, name: ./probes/waits.mjs}
                  - {id: inserted, name: ./probes/announce.mjs, config: {row: inserted}}
                  - {id: inside, name: ./probes/imports.mjs, config: {place: inside}}
                  - {id: outside, name: "{{ scratch }}/loose/imports.mjs", config: {place: outside}}
              - {id: ghost, name: ./probes/announce.mjs, config: {row: ghost}}
    claims:
      throw-warns:
        says: A plugin that throws is named in a warning, and the boot goes on to a completed turn and exit 0.
        let:
          reasons: 'captures(boot.stderr, "(?m)^throws [(].*[)]: (.*)$")'
        expect:
          - 'lines(boot.stderr).exists_one(l, l.matches("^dsh: warning: [0-9]+ entries did not activate$"))'
          - 'reasons == ["Error: boom"]'
          - boot.exit == 0 && boot.outcome == "completed"
        observe: {reasons: reasons, exit: boot.exit}
        hint: The warning on stderr should have a line that starts with the row's id, `throws`.
      pending-names-service:
        says: A plugin waiting for a missing service is reported with that service's name, and its `apply` does not run.
        let:
          reasons: 'captures(boot.stderr, "(?m)^waits [(].*?[)]: (.*)$")'
        expect:
          - 'reasons == ["pending (waiting for service: teleporter)"]'
          - '!("waits: active" in lines(boot.stderr))'
        observe: {reasons: reasons}
        hint: The row `waits` injects `teleporter`, which nothing should provide.
      new-row-needs-insert:
        says: A patch row with an unknown id mounts nothing, with no warning; `insert` mounts the same plugin.
        let:
          mounted: 'captures(boot.stderr, "(?m)^mounted: (.*)$")'
        expect:
          - mounted == ["inserted"]
          - '!lines(boot.stderr).exists(l, l.contains("ghost"))'
        observe: {mounted: mounted}
        hint: Of the two rows that name announce.mjs, only the one under `insert` should print.
      imports-need-profile:
        says: The harness's packages import from inside the profiles directory, and the same file fails from outside it.
        let:
          imported: 'captures(boot.stderr, "(?m)^imported: (.*)$")'
          errors: 'captures(boot.stderr, "(?m)^outside [(].*?[)]: failed to import: Error .([A-Z_]+)")'
        expect:
          - imported == ["a function from inside"]
          - errors == ["ERR_MODULE_NOT_FOUND"]
        observe: {imported: imported, outside: errors}
        hint: Is there a node_modules directory with @deepseek-ai packages above the scratch directory?
    mutants:
      does-not-throw: {file: probes/throws.mjs, find: "throw new", replace: new, breaks: [throw-warns]}
      service-exists: {file: probes/waits.mjs, find: teleporter, replace: tools, breaks: [pending-names-service]}
      ghost-inserted:
        step: boot
        set: patches.0.1
        to: {insert: [{id: ghost, name: ./probes/announce.mjs, config: {row: ghost}}]}
        breaks: [new-row-needs-insert]
      both-inside: {step: boot, set: patches.0.0.insert.4.name, to: ./probes/imports.mjs, breaks: [imports-need-profile]}

  bundles:
    vars:
      profile: "{{ src }}/../headless"
    steps:
      - write: {path: "{{ profile }}/package.json", copy: "{{ src }}/probes/profile.json"}
      - write: {path: "{{ profile }}/node_modules/linked-bundle", link: "{{ src }}/probes/linked"}
      - write: {path: "{{ profile }}/node_modules/copied-bundle", copy: "{{ src }}/probes/copied"}
      - write: {path: "{{ src }}/probes/linked/index.mjs", find: first edition, replace: second edition}
      - write: {path: "{{ src }}/probes/copied/index.mjs", find: first edition, replace: second edition}
      - run: {id: boot, mode: idle, patches: [[{insert: [{id: ready, name: ./probes/ready.mjs}]}]]}
    claims:
      linked-bundle-is-live:
        says: A linked bundle shows an edit made after it was installed; a copied one does not.
        let:
          linked: 'captures(boot.stderr, "(?m)^linked: (.*)$")'
          copied: 'captures(boot.stderr, "(?m)^copied: (.*)$")'
        expect:
          - boot.exit == 0
          - linked == ["second edition"]
          - copied == ["first edition"]
        observe: {linked: linked, copied: copied}
        hint: Both bundles should load. A warning on stderr says why one did not.
    mutants:
      linked-source-unchanged: {step: 3, set: replace, to: first edition, breaks: [linked-bundle-is-live]}
      installed-copy-edited:
        step: 4
        set: path
        to: "{{ profile }}/node_modules/copied-bundle/index.mjs"
        breaks: [linked-bundle-is-live]
