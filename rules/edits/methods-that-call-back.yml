kind: edit
id: methods-that-call-back
means: calls-back
explanation: >-
  Methods whose result holds what their callback returns.
names:
  - '^(map|flatMap|then|from|reduce)$'
examples:
  match: [map, then]
  no_match: [forEach]
