kind: helper
id: export-star
acts_as: export-star
explanation: Exports all of another module, which it gets first.
names:
  - __exportStar
  - _export_star
bodies:
  - mentions: hasOwnProperty
    matches: (function[\w$]*)?\([\w$]+,[\w$]+\)(=>)?\{(for\(var[\w$]+in[\w$]+\)|(return)?Object\.keys\([\w$]+\)\.forEach).{0,40}"default"
