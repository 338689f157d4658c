kind: helper
id: export-copy
acts_as: assign
explanation: Copies a module's exports as getters. It shows where a minifier inlined the helper around it.
bodies:
  - mentions: 'enumerable'
    matches: '\(\w+,\w+,\w+(,\w+)?\)\{if\(\w+&&"object"==typeof\w+\|\|"function"==typeof\w+\)for\(.{0,90}\{get:'
examples:
  match:
    - code: |
        module.exports = ((t, m, d) => {
          if (m && "object" == typeof m || "function" == typeof m)
            for (let k of names(m)) own.call(t, k) || put(t, k, { get: () => m[k], enumerable: !0 });
          return t;
        })({}, { run: (options) => options.size ?? 5 });
      finds:
        default:run.size: '5'
  no_match:
    - code: |
        exports.run = (target, source, options) => {
          if (source) put(target, "size", { value: options.size ?? 5, enumerable: true });
        };
      finds:
        default:run.size: '5'
