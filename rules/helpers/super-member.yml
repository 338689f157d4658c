kind: helper
id: super-member
acts_as: get
explanation: Reads a member of a parent class. A name without `_` counts only as that of a helper module.
names:
  - get
bodies:
  - mentions: 'Reflect.get'
    matches: '\(\)\{return\w+=.{0,40}Reflect&&Reflect\.get\?'
  - mentions: 'Reflect.get'
    matches: '\(\w+,\w+,\w+\)\{(if\(|return).{0,40}Reflect.{0,14}&&Reflect\.get[?)]'
examples:
  match:
    - code: |
        function g(t, k, r) { return typeof Reflect != "undefined" && Reflect.get ? Reflect.get(t, k, r) : t[k] }
        class Base { fill(options) { return options.size ?? 5 } }
        export class Box extends Base { run(options) { return g(Object.getPrototypeOf(Box.prototype), "fill", this).call(this, options) } }
      finds:
        default:Box.run.size: '5'
  no_match:
    - code: |
        export function run(target, key, options) { return Reflect.get(target, key, options.size ?? 5) }
      finds:
        default:run.size: '5'
