kind: helper
id: super-call
acts_as: call-super
explanation: Runs a compiled class's parent constructor.
names:
  - _callSuper
  - _call_super
bodies:
  - mentions: Reflect.construct
    matches: (function[\w$]*)?\([\w$]+,[\w$]+,[\w$]+\)(=>)?\{(return)?[\w$]+=[\w$]+\([\w$]+\)
