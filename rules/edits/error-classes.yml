kind: edit
id: error-classes
means: error
explanation: >-
  Classes of errors. An old function that makes one in a new case is for review.
names:
  - '(Error|Exception)$'
examples:
  match: [TypeError, DOMException]
  no_match: [ErrorBoundary]
