kind: helper
id: wrapped-module
acts_as: commonjs
explanation: Wraps a bundled CommonJS module, to run when it is first required.
names:
  - __commonJS
  - __commonJSMin
bodies:
  - mentions: '.exports'
    matches: '\(\w+,\w+\)(function\w*\(\)|\(\)=>)(\{(try\{)?return|\()\w+\|\|.{0,50}\{exports:\{\}\}'
examples:
  match:
    - code: |
        var c = (f, m) => () => (m || f((m = { exports: {} }).exports, m), m.exports);
        var load = c((e, m) => { m.exports = { run: (options) => options.size ?? 5 } });
        module.exports = load();
      finds:
        default:run.size: '5'
  no_match:
    - code: |
        exports.run = (plugin, options) => () => plugin.exports || (options.size ?? 5);
      finds:
        default:run.size: '5'
