kind: edit
id: formats
means: format
explanation: >-
  Texts and calls that name an encoding or a hash. Changed logic with one ranks high, as stored data depends on it.
names:
  - '(?i)^(utf-?(8|16le)|latin1|binary|ascii|base64(url)?|hex|md5|sha-?\d+)(Slice|Write)?$'
examples:
  match: [utf-8, latin1Slice, sha256]
  no_match: [text, hexagon]
