kind: helper
id: object-rest
acts_as: rest
explanation: Gives the rest of a destructured object.
names:
  - __rest
  - __objRest
  - _objectWithoutProperties
  - _objectWithoutPropertiesLoose
  - _object_without_properties
  - _object_without_properties_loose
bodies:
  - mentions: '.indexOf('
    matches: '\(\w+,\w+\)\{.{0,60}for\(var\w+in\w+\).{0,70}(\.indexOf\(\w+\)<0|0>\w+\.indexOf\(\w+\)|-1[!=]==\w+\.indexOf\(\w+\)).{0,24}\w+\[(\w+)\]=\w+\[\2\]'
  - mentions: 'getOwnProperty'
    matches: '\(\w+,\w+\)\{if\((null==\w+|\w+==null)\)return\{\};.*\.indexOf\('
examples:
  match:
    - code: |
        function r(o, x) { var t = {}; for (var k in o) if (x.indexOf(k) < 0) t[k] = o[k]; return t }
        export const run = (options) => r(options, ["name"]).size ?? 5;
      finds:
        default:run.size: '5'
  no_match:
    - code: |
        export function run(options, known) {
          for (var key in options) if (known.indexOf(key) < 0) throw new Error(key);
          return options.size ?? 5;
        }
      finds:
        default:run.size: '5'
