kind: helper
id: object-spread
acts_as: assign
explanation: Spreads objects over the first.
names:
  - __assign
  - __spreadValues
  - __spreadProps
  - _extends
  - _objectSpread
  - _object_spread
  - _object_spread_props
bodies:
  - mentions: '{})'
    matches: '\(\w+,\w+\)\{for\(var\w+in(\w+)\|\|(\(\1=\{\}\)|=\{\})\)\{?(if\()?\w+\.call\('
  - mentions: 'Object.assign'
    matches: '\(\)\{(return\(?)?\w+=Object\.assign.{0,330}\.apply\((this|null),arguments\)'
  - mentions: 'arguments'
    matches: '\(\w+\)\{for\(var\w+=1;\w+<arguments\.length;.{0,40}(null!=arguments|arguments\[\w+\]!=null).{0,30}\?arguments\[\w+\]:\{\}'
  - mentions: 'getOwnPropertyDescriptors'
    matches: '\(\w+,\w+\)\{.{0,50}Object\.getOwnPropertyDescriptors\)?(\?|\{|Object\.defineProperties)'
examples:
  match:
    - code: |
        var s = (a, b) => { for (var k in b ||= {}) has.call(b, k) && put(a, k, b); return a };
        export const run = (options) => send(s({ size: 5 }, options));
      finds:
        default:run.size: '5'
  no_match:
    - code: |
        export function run(rows, options) { for (var key in options ||= {}) check(key); return options.size ?? 5 }
      finds:
        default:run.size: '5'
