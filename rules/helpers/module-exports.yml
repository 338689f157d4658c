kind: helper
id: module-exports
acts_as: to-commonjs
explanation: Turns an ES module's exports into `module.exports`.
names:
  - __toCommonJS
bodies:
  - mentions: __esModule
    matches: (function[\w$]*)?\(?[\w$]+\)?(=>)?[\w$]+\([\w$]+\(\{\},"__esModule",
