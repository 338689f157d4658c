kind: edit
id: methods-that-tighten
means: tightens
explanation: >-
  Methods of a schema that refuse more values. An old field that gains one is for review.
names:
  - '^(strict|strictObject|required|nonempty|min|max|length|int|integer|positive|nonnegative|regex|pattern|email|url|uuid)$'
examples:
  match: [strict, max]
  no_match: [describe, optional]
