kind: helper
id: re-export
acts_as: re-export
explanation: Exports all of another module, which it gets second.
names:
  - __reExport
bodies:
  - mentions: '"default"'
    matches: (function[\w$]*)?\([\w$]+,[\w$]+,[\w$]+\)(=>)?\([\w$]+\([\w$]+,[\w$]+,"default"\),
