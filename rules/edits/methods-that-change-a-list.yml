kind: edit
id: methods-that-change-a-list
means: changes-list
explanation: >-
  Methods that add to a list or take from it. On the conversation, a new or lost one is an edit of the loop.
names:
  - '^(push|unshift|splice|shift|pop)$'
examples:
  match: [push, splice]
  no_match: [slice]
