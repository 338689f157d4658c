kind: helper
id: async-function
acts_as: async
explanation: Runs the generator that an async function was compiled to.
names:
  - __awaiter
  - __async
  - __asyncGenerator
bodies:
  - mentions: .throw
    matches: (function[\w$]*)?\([\w$]+,[\w$]+,[\w$]+\)(=>)?(\{return)?newPromise\(.{0,60}try\{[\w$]+\([\w$]+\.next\(
  - mentions: .next(
    matches: (function[\w$]*)?\([\w$]+,[\w$]+,[\w$]+,[\w$]+\)(=>)?\{.{0,140}returnnew\([\w$]+\|\|
  - mentions: Symbol.asyncIterator
    matches: (function[\w$]*)?\([\w$]+,[\w$]+,[\w$]+\)(=>)?\{if\(!Symbol\.asyncIterator\)throw
  - mentions: asyncIterator
    matches: (function[\w$]*)?\([\w$]+,[\w$]+,[\w$]+\)(=>)?\{var[\w$]+=\([\w$,]+\)=>\{try\{var[\w$]+=[\w$]+\[[\w$]+\]\(
