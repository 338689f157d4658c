kind: helper
id: class-parent
acts_as: inherit
explanation: Makes one compiled class extend another.
names:
  - __extends
  - _inherits
  - _inheritsLoose
  - _inherits_loose
bodies:
  - mentions: Class extends value
    matches: (function[\w$]*)?\([\w$]+,[\w$]+\)(=>)?
  - mentions: Super expression must
    matches: (function[\w$]*)?\([\w$]+,[\w$]+\)(=>)?
