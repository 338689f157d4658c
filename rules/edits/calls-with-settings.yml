kind: edit
id: calls-with-settings
means: takes-settings
explanation: Request calls whose object argument holds settings. Only some of its keys go on the wire.
names:
  - '^\.?(request|fetch|Request)$|^https?\.request$'
examples:
  match: [.request, fetch, https.request]
  no_match: [.post, client.request]
