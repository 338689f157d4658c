kind: helper
id: state-machine
acts_as: generator
explanation: Runs the state machine that a generator was compiled to.
names:
  - __generator
  - _ts_generator
bodies:
  - mentions: 'trys:'
    matches: '(function[\w$]*)?\([\w$]+,[\w$]+\)(=>)?\{var.{0,30}\{label:0,sent:'
