kind: default
id: timer-calls
means: timer
explanation: >-
  Calls that make a limit of the number that they get.
names:
  - '^(setTimeout|\.timeout)'
examples:
  match: [setTimeout, .timeout]
  no_match: [setInterval]
