kind: helper
id: export-getters
acts_as: export
explanation: Defines exports as getters.
names:
  - __export
  - _export
bodies:
  - mentions: enumerable
    matches: (function[\w$]*)?\([\w$]+,[\w$]+\)(=>)?\{for\((var|let|const)[\w$]+in[\w$]+\).{0,90}\{(enumerable:(true|!0),get:|get:[\w$]+\[)
