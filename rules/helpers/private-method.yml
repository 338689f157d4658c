kind: helper
id: private-method
acts_as: private-method
explanation: Gives a private method.
names:
  - __privateMethod
  - _class_private_method_get
bodies:
  - mentions: access private method
    matches: (function[\w$]*)?\([\w$]+,[\w$]+,[\w$]+\)(=>)?
