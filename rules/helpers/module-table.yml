kind: helper
id: module-table
acts_as: require
explanation: Runs one of the modules in a bundle's table. The group `table` names that table.
bodies:
  - mentions: exports
    matches: (function[\w$]*)?\(?[\w$]+\)?(=>)?\{(var|let|const|if).{0,200}exports:\{\}\};(return)?(?P<table>[\w$]+)\[[\w$]+\](\.call)?\(
