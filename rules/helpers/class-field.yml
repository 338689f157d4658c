kind: helper
id: class-field
acts_as: define-field
explanation: Sets a field of an instance or a class.
names:
  - __publicField
  - __defNormalProp
  - _defineProperty
  - _define_property
bodies:
  - mentions: 'writable'
    matches: '\(\w+,\w+,\w+\)\{?(return|if\()?\(?\w+(=\w+\(\w+\)\)|=function.{0,900}\}\(\w+\)\))?in\w+\)?[?{].{0,40}\{(value|enumerable)'
  - mentions: 'symbol'
    matches: '\(\w+,\w+,\w+\)\{?\(?\w+\(\w+,(typeof\w+!==?"symbol"|"symbol"!=typeof\w+)\?'
examples:
  match:
    - code: |
        var d = (o, k, v) => k in o ? fix(o, k, { value: v, writable: true }) : o[k] = v;
        export class Client { constructor() { d(this, "timeout", 5) } }
      finds:
        default:Client.timeout: '5'
  no_match:
    - code: |
        export function run(stream, key, options) {
          return key in stream && stream.writable ? stream.write(options.size ?? 5) : null;
        }
      finds:
        default:run.size: '5'
