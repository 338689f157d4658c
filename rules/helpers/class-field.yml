kind: helper
id: class-field
acts_as: define-field
explanation: Sets a field of an instance, public or private.
names:
  - __publicField
  - __defNormalProp
  - __privateAdd
  - __privateSet
  - __classPrivateFieldSet
  - _defineProperty
  - _define_property
  - _classPrivateFieldInitSpec
bodies:
  - mentions: writable
    matches: (function[\w$]*)?\([\w$]+,[\w$]+,[\w$]+\)(=>)?\{?(return|if\()?\(?[\w$]+(=[\w$]+\([\w$]+\)\))?in[\w$]+\)?[?{].{0,40}\{(value|enumerable)
  - mentions: symbol
    matches: (function[\w$]*)?\([\w$]+,[\w$]+,[\w$]+\)(=>)?\{?\(?[\w$]+\([\w$]+,(typeof[\w$]+!==?"symbol"|"symbol"!=typeof[\w$]+)\?
  - mentions: Cannot add the same private
    matches: (function[\w$]*)?\([\w$]+,[\w$]+,[\w$]+\)(=>)?
  - mentions: write to private field
    matches: (function[\w$]*)?\([\w$]+,[\w$]+,[\w$]+,[\w$]+\)(=>)?
  - mentions: Private method is not writable
    matches: (function[\w$]*)?\([\w$]+,[\w$]+,[\w$]+,[\w$]+,[\w$]+\)(=>)?
