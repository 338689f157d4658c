kind: helper
id: private-field-definition
acts_as: define-private
explanation: Adds or sets a private field. It gets the instance first.
names:
  - __privateAdd
  - __privateSet
  - __classPrivateFieldSet
  - _classPrivateFieldInitSpec
  - _class_private_field_init
  - _class_private_field_set
bodies:
  - mentions: 'Cannot add the same private'
    matches: '\(\w+,\w+,\w+\)((?!function[\w(]).){0,200}Cannotaddthesameprivate'
  - mentions: 'write to private field'
    matches: '\(\w+,\w+,\w+,\w+\)((?!function[\w(]).){0,200}writetoprivatefield'
  - mentions: 'Private method is not writable'
    matches: '\(\w+,\w+,\w+,\w+,\w+\)((?!function[\w(]).){0,200}Privatemethodisnotwritable'
  - mentions: '.set('
    matches: '\(\w+,\w+,\w+\)\{\w+\((\w+),(\w+)\)[,;]\2\.set\(\1,\w+\);?\}$'
  - mentions: '"set"'
    matches: '\(\w+,\w+,\w+\)\{(var\w+=|return\w+\(\w+,)\w+\(\w+,\w+,"set"\)'
examples:
  match:
    - code: |
        var add = (o, f, v) => f.has(o) ? fail("Cannot add the same private field") : f.set(o, v);
        var size = new WeakMap();
        export class Box {
          constructor() { add(this, size, 5) }
          fill(options) { return options.size ?? __privateGet(this, size) }
        }
        function __privateGet(o, f) {}
      finds:
        default:Box.fill.size: '5'
  no_match:
    - code: |
        export function run(cache, key, options) { cache.set(key, options.size ?? 5) }
      finds:
        default:run.size: '5'
