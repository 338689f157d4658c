kind: helper
id: private-field
acts_as: private-get
explanation: Reads a private field.
names:
  - __privateGet
  - __classPrivateFieldGet
bodies:
  - mentions: read from private field
    matches: (function[\w$]*)?\([\w$]+,[\w$]+,[\w$]+\)(=>)?
  - mentions: defined without a getter
    matches: (function[\w$]*)?\([\w$]+,[\w$]+,[\w$]+,[\w$]+\)(=>)?
