kind: edit
id: methods-that-loosen
means: loosens
explanation: >-
  Methods of a schema that accept more values. An old field that loses one is for review.
names:
  - '^(optional|nullish|nullable|partial|passthrough|loose|looseObject|catch|catchall|default)$'
examples:
  match: [optional, passthrough]
  no_match: [describe, strict]
