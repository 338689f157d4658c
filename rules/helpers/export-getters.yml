kind: helper
id: export-getters
acts_as: export
explanation: Defines exports as getters.
names:
  - __export
bodies:
  - mentions: 'enumerable'
    matches: '\(\w+,\w+\)\{for\((var|let|const)\w+in\w+\).{0,130}\{(enumerable:(true|!0),get:|get:\w+\[)'
examples:
  match:
    - code: |
        var e = (t, a) => { for (var k in a) put(t, k, { get: a[k], enumerable: true }) };
        var run = (options) => options.size ?? 5;
        e(exports, { run: () => run });
      finds:
        default:run.size: '5'
  no_match:
    - code: |
        function _export(rows, options) {
          for (var key in rows) save(key, { enumerable: options.size ?? 5 });
        }
        exports.run = _export;
      finds:
        default:run.size: '5'
