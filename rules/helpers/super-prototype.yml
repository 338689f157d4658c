kind: helper
id: super-prototype
acts_as: prototype-of
explanation: '`Object.getPrototypeOf`, for engines without it.'
names:
  - _getPrototypeOf
  - _get_prototype_of
bodies:
  - mentions: 'Object.setPrototypeOf'
    matches: '\(\w+\)\{(return)?\(?\w+=Object\.setPrototypeOf\?Object\.getPrototypeOf'
examples:
  match:
    - code: |
        function p(o) { return p = Object.setPrototypeOf ? Object.getPrototypeOf : old, p(o) }
        class Base { fill(options) { return options.size ?? 5 } }
        export class Box extends Base { run(options) { return p(Box.prototype).fill.call(this, options) } }
      finds:
        default:Box.run.size: '5'
  no_match:
    - code: |
        export function run(options) { return Object.setPrototypeOf({ size: options.size ?? 5 }, null) }
      finds:
        default:run.size: '5'
