kind: helper
id: wrapped-module
acts_as: commonjs
explanation: Wraps a bundled CommonJS module, to run when it is first required.
names:
  - __commonJS
  - __commonJSMin
bodies:
  - mentions: .exports
    matches: (function[\w$]*)?\([\w$]+,[\w$]+\)(=>)?(function[\w$]*\(\)\{return|\(\)=>\()[\w$]+\|\|.{0,50}\{exports:\{\}\}
