kind: helper
id: module-exports
acts_as: to-commonjs
explanation: Turns an ES module's exports into `module.exports`.
names:
  - __toCommonJS
bodies:
  - mentions: '__esModule'
    matches: '\(\w+\)(.{0,70}:)?\w+\(\w+\(\{\},"__esModule",'
examples:
  match:
    - code: |
        var c = (m) => copy(put({}, "__esModule", { value: true }), m);
        module.exports = c({ run: (options) => options.size ?? 5 });
      finds:
        default:run.size: '5'
  no_match:
    - code: |
        exports.run = (options) => mark("__esModule", options.size ?? 5);
      finds:
        default:run.size: '5'
