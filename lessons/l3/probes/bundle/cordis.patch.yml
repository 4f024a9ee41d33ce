- insert:
    - id: lamp
      name: lamp-bundle
