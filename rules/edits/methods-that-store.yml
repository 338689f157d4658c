kind: edit
id: methods-that-store
means: store
explanation: >-
  Methods that put their argument into the object or list that they are called on.
names:
  - '^(set|append|add|push|unshift|setHeader|setRequestHeader)$'
examples:
  match: [append, push]
  no_match: [get]
