- id: hmr
  disabled: false
  config:
    root: [!!js "dshHomePath('profiles/keyless')"]
