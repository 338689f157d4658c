kind: helper
id: private-method
acts_as: private-method
explanation: Gives a private method.
names:
  - __privateMethod
  - _class_private_method_get
  - _assertClassBrand
bodies:
  - mentions: 'access private method'
    matches: '\(\w+,\w+,\w+\)((?!function[\w(]).){0,200}accessprivatemethod'
  - mentions: 'Private element is not present'
    matches: '\(\w+,\w+,\w+\)((?!function[\w(]).){0,200}Privateelementisnotpresent'
  - mentions: 'get private field on non-instance'
    matches: '\(\w+,\w+,\w+\)((?!function[\w(]).){0,200}getprivatefieldonnon-instance'
examples:
  match:
    - code: |
        var m = (o, s, f) => (check(o, s, "access private method"), f);
        function fill(options) { return options.size ?? 5 }
        export class Box { run(options) { return m(this, brand, fill).call(this, options) } }
      finds:
        default:Box.run.size: '5'
  no_match:
    - code: |
        export const run = (options) => log("never access private methods", options.size ?? 5);
      finds:
        default:run.size: '5'
