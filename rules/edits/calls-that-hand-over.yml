kind: edit
id: calls-that-hand-over
means: hands-over
explanation: >-
  Calls whose arguments go to the caller's own code. Changed logic that passes something else to one ranks high.
names:
  - '^\.?(emit|dispatchEvent|enqueue)$'
examples:
  match: [.emit, .enqueue]
  no_match: [.on]
