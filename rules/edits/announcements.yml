kind: edit
id: announcements
means: announcement
explanation: >-
  Words in a changelog that tell of another behaviour for old callers. In a patch release with one of them, changed logic
  is for review.
names:
  - '(?i)\bby default\b|\bdefault(s|ed)? (\S+ ){0,5}to\b|\b(new|change[sd]?( the)?) default\b|\b(breaking|reverts?)\b'
  - '(?i)\b(stops?|no longer|don.t|do not|only|always|now) send(s|ing)?\b|\bnow (throws|rejects|requires)\b'
examples:
  match: [Use the JSON tool by default, Stop sending `thinking`, Default tools to strict mode]
  no_match: [Fix a typo in the default message]
