kind: edit
id: prompt-texts
means: prompt
explanation: >-
  Names that hold text for a model. Another wording is for review.
names:
  - '(?i)prompt|instruction|system|template'
examples:
  match: [DEFAULT_PROMPT, instructions, systemMessage]
  no_match: [message, label]
