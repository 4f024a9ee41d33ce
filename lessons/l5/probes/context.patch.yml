- insert:
    - {id: steps, name: ../steps.mjs}
    - {id: note, name: ../note.mjs}
- id: skill-filesystem
  config:
    customSkillDirs: [skills]
    includeDefaultRoots: false
