kind: edit
id: words-of-compilers
means: compiled
explanation: >-
  Keys and literals that a compiler adds or removes. A function that differs only in these may just have been rebuilt.
names:
  - '^(call|apply|length|prototype|concat|slice|next|done|value|return|default|bind|assign|iterator|asyncIterator)$'
  - '^(label|sent|trys|push|error|then|has|get|set|true|false|null|undefined)$'
examples:
  match: [apply, trys]
  no_match: [timeout]
