kind: helper
id: namespace-object
acts_as: export-object
explanation: Makes an object whose exports are getters.
names:
  - __exportAll
bodies:
  - mentions: 'toStringTag'
    matches: '\(\w+,\w+\)\{(let|var)(\w+)=\{\};for\(var\w+in\w+\)\w+\(\2,\w+,\{get:'
examples:
  match:
    - code: |
        var __exportAll = (getters) => {};
        const run = (options) => options.size ?? 5;
        export const tools = __exportAll({ run: () => run });
      finds:
        default:tools.run.size: '5'
  no_match:
    - code: |
        export function run(rows, options) { let all = {}; return tag(all, Symbol.toStringTag, options.size ?? 5) }
      finds:
        default:run.size: '5'
