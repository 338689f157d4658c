kind: edit
id: settings-that-are-sent
means: sent
explanation: The settings of a request call that go on the wire.
names:
  - '^(method|url|path|host|hostname|port|protocol|auth|credentials|headers|body|data|json|form|query|params|searchParams)$'
examples:
  match: [method, headers, body]
  no_match: [keepalive, redirect]
