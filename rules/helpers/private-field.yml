kind: helper
id: private-field
acts_as: private-get
explanation: Reads a private field.
names:
  - __privateGet
  - __classPrivateFieldGet
  - _class_private_field_get
  - _class_static_private_field_spec_get
bodies:
  - mentions: 'read from private field'
    matches: '\(\w+,\w+,\w+\)((?!function[\w(]).){0,200}readfromprivatefield'
  - mentions: 'defined without a getter'
    matches: '\(\w+,\w+,\w+,\w+\)((?!function[\w(]).){0,200}definedwithoutagetter'
  - mentions: '.get('
    matches: '\(\w+,\w+\)\{return(\w+)\.get\(\w+\(\1,\w+\)\);?\}$'
  - mentions: '"get"'
    matches: '\(\w+,\w+\)\{(var\w+=|return\w+\(\w+,)\w+\(\w+,\w+,"get"\)'
examples:
  match:
    - code: |
        var read = (o, f, g) => (check(o, f, "read from private field"), f.get(o));
        var size = new WeakMap();
        export class Box {
          constructor() { size.set(this, 5) }
          fill(options) { return options.size ?? read(this, size) }
        }
      finds:
        default:Box.fill.size: '5'
  no_match:
    - code: |
        export function run(cache, options) { return cache.get(hash(cache, options.size ?? 5)) }
      finds:
        default:run.size: '5'
