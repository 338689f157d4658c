kind: helper
id: object-rest
acts_as: rest
explanation: Gives the rest of a destructured object.
names:
  - __rest
  - __objRest
  - _objectWithoutProperties
  - _objectWithoutPropertiesLoose
  - _object_without_properties
  - _object_without_properties_loose
bodies:
  - mentions: .indexOf(
    matches: (function[\w$]*)?\([\w$]+,[\w$]+\)(=>)?\{.{0,60}for\(var[\w$]+in[\w$]+\).{0,70}\.indexOf\([\w$]+\)<0
  - mentions: getOwnPropertySymbols
    matches: (function[\w$]*)?\([\w$]+,[\w$]+\)(=>)?\{if\((null==[\w$]+|[\w$]+==null)\)return\{\};
