kind: edit
id: texts-for-people
means: text
explanation: >-
  Keys and calls whose text is for people to read. Another wording is counted and not shown.
names:
  - '(Error|Exception|Warning)$'
  - '(?i)(^|\.|_)(warn|warning|error|log|debug|info|trace|assert|invariant|deprecate\w*|describe|fail)$'
  - '^(message|msg|details|description|hint|title|help|feature|summary)$'
examples:
  match: [TypeError, console.warn, .describe, details, message]
  no_match: [type, url, role]
