kind: helper
id: class-members
acts_as: create-class
explanation: Puts methods on a class that was compiled to a function.
names:
  - _createClass
  - _create_class
bodies:
  - mentions: .prototype,
    matches: (function[\w$]*)?\([\w$]+,[\w$]+,[\w$]+\)(=>)?\{(return|if\()[\w$]+(&&|\))[\w$]+\([\w$]+\.prototype,[\w$]+\)
