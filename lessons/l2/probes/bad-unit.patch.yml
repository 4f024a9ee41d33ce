- id: word-count
  config:
    defaultUnit: paragraphs
