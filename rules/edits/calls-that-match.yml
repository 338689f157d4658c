kind: edit
id: calls-that-match
means: matcher
explanation: >-
  Calls that test a text against a literal. A new or lost one moves some inputs, such as a model, to another branch.
names:
  - '\.(startsWith|endsWith|includes|has)$'
examples:
  match: [modelId.startsWith, .includes]
  no_match: [modelId.slice]
