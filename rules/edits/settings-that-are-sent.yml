kind: edit
id: settings-that-are-sent
means: sent
explanation: The settings of a request call that go on the wire, or decide what does.
names:
  - '^(method|url|path|host|hostname|port|protocol|auth|credentials|headers|body|data|json|form|query|params|searchParams)$'
  - '^(redirect|cache|mode|referrer|referrerPolicy)$'
examples:
  match: [method, headers, body, redirect]
  no_match: [keepalive, signal]
