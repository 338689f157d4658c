kind: default
id: trial-prefixes
means: trial-prefix
explanation: >-
  The part before the underscore in the name of an option that is on trial. The option stays the same when it loses
  that part.
names:
  - '^(experimental|unstable|beta)$'
examples:
  match: [experimental, unstable]
  no_match: [max]
