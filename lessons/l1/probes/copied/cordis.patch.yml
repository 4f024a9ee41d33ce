- insert:
    - id: copied
      name: copied-bundle
