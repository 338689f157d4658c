kind: helper
id: export-star
acts_as: export-star
explanation: Exports all of another module, which it gets first.
names:
  - __exportStar
  - _export_star
bodies:
  - mentions: 'hasOwnProperty'
    matches: '\(\w+,\w+\)\{(for\(var\w+in\w+\)|(return)?Object\.keys\(\w+\)\.forEach).{0,40}"default".{0,30}hasOwnProperty'
examples:
  match:
    - code: |
        function s(m, e) { for (var k in m) k === "default" || e.hasOwnProperty(k) || bind(e, m, k) }
        s({ run: (options) => options.size ?? 5 }, exports);
      finds:
        default:run.size: '5'
  no_match:
    - code: |
        exports.run = function (themes, options) {
          for (var name in themes) if (themes.hasOwnProperty(name) && name !== "default") paint(options.size ?? 5);
        };
      finds:
        default:run.size: '5'
