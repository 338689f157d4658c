kind: helper
id: re-export
acts_as: re-export
explanation: Exports all of another module, which it gets second.
names:
  - __reExport
bodies:
  - mentions: 'default'
    matches: '\(\w+,\w+,\w+\)\(\w+\(\w+,\w+,"default"\),\w+&&'
examples:
  match:
    - code: |
        var r = (t, m, u) => (copy(t, m, "default"), u && copy(u, m));
        r(exports, { run: (options) => options.size ?? 5 });
      finds:
        default:run.size: '5'
  no_match:
    - code: |
        exports.run = (theme, name, options) => (pick(theme, name, "default"), options.size ?? 5);
      finds:
        default:run.size: '5'
