- insert:
    - id: linked
      name: linked-bundle
