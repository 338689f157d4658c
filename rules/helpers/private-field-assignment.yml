kind: helper
id: private-field-assignment
acts_as: private-set
explanation: Sets a private field as Babel does, which passes the instance second.
bodies:
  - mentions: '.set('
    matches: '\(\w+,\w+,\w+\)\{return(\w+)\.set\(\w+\(\1,\w+\),(\w+)\),\2;?\}$'
examples:
  match:
    - code: |
        function put(f, o, v) { return f.set(check(f, o), v), v }
        function take(f, o) { return f.get(check(f, o)) }
        var kept = new WeakMap();
        export class Box {
          constructor(options) { put(kept, this, options) }
          fill() { return take(kept, this).size ?? 5 }
        }
      finds:
        default:Box.size: '5'
  no_match:
    - code: |
        export function run(cache, key, options) { return cache.set(hash(key), options.size ?? 5), options }
      finds:
        default:run.size: '5'
