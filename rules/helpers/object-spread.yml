kind: helper
id: object-spread
acts_as: assign
explanation: Spreads objects over the first.
names:
  - __assign
  - __spreadValues
  - __spreadProps
  - _extends
  - _objectSpread
  - _object_spread
  - _object_spread_props
bodies:
  - mentions: '||'
    matches: (function[\w$]*)?\([\w$]+,[\w$]+\)(=>)?\{for\(var[\w$]+in([\w$]+)\|\|\(\3=\{\}\)\)
  - mentions: Object.assign
    matches: function[\w$]*\(\)\{(return\(?)?[\w$]+=Object\.assign.{0,330}\.apply\((this|null),arguments\)
  - mentions: arguments
    matches: (function[\w$]*)?\(?[\w$]+\)?(=>)?\{for\(var[\w$]+=1;[\w$]+<arguments\.length;.{0,40}(null!=arguments|arguments\[[\w$]+\]!=null)
  - mentions: getOwnPropertyDescriptors
    matches: (function[\w$]*)?\([\w$]+,[\w$]+\)(=>)?\{.{0,50}Object\.getOwnPropertyDescriptors\)?(\?|\{)
