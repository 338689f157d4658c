kind: default
id: implied-values
means: implied
explanation: >-
  Values that say no more than leaving the option out does: an object with no settings in it, and the method that
  HTTP uses anyway. They are off even for an option that is about safety.
names:
  - '^(\{\s*\}|Object\.create\(null\))$'
  - '^"GET"$'
examples:
  match: ['{}', '"GET"']
  no_match: ['"POST"', '{ a: 1 }']
