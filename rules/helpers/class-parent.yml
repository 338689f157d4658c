kind: helper
id: class-parent
acts_as: inherit
explanation: Makes one compiled class extend another.
names:
  - __extends
  - _inherits
  - _inheritsLoose
  - _inherits_loose
bodies:
  - mentions: 'Object.setPrototypeOf'
    matches: '\(\w+,\w+\)\{(return)?\(?\w+=Object\.setPrototypeOf(\?Object\.setPrototypeOf|\|\|function)'
  - mentions: 'Class extends value'
    matches: '\(\w+,\w+\)((?!function[\w(]).){0,200}Classextendsvalue'
  - mentions: 'Super expression must'
    matches: '\(\w+,\w+\)((?!function[\w(]).){0,200}Superexpressionmust'
  - mentions: 'Object.create('
    matches: '\(\w+,\w+\)\{(\w+)\.prototype=Object\.create\(\w+\.prototype\)[,;]\1\.prototype\.constructor=\1[,;]\w+(\(\w+,\w+\)|\.__proto__=\w+);?\}$'
examples:
  match:
    - code: |
        function i(c, p) { if (!p) throw new TypeError("Super expression must be a class") }
        function Base() {}
        Base.prototype.fill = function (options) { return options.size ?? 5 };
        export function Box() {}
        i(Box, Base);
      finds:
        default:Box.fill.size: '5'
  no_match:
    - code: |
        export function run(parent, options) { return Object.create(parent, options.size ?? 5) }
      finds:
        default:run.size: '5'
