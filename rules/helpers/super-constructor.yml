kind: helper
id: super-constructor
acts_as: create-super
explanation: Gives the function that runs a compiled class's parent constructor.
names:
  - _createSuper
  - _create_super
bodies:
  - mentions: 'Reflect.construct'
    matches: '\(\w+\)\{var\w+=.{0,330}returnfunction\w*\(\)\{.{0,130}Reflect\.construct\(\w+,arguments,'
examples:
  match:
    - code: |
        function s(c) { var ok = probe(); return function () { return Reflect.construct(c, arguments, c) } }
        function _inherits(c, p) {}
        function Base(options) { this.size = options.size ?? 5 }
        export function Box(options) { return parent.call(this, options) }
        _inherits(Box, Base);
        var parent = s(Box);
      finds:
        default:Box.size: '5'
  no_match:
    - code: |
        export function run(options) { var size = options.size ?? 5; return () => Reflect.construct(Pool, [size]) }
      finds:
        default:run.size: '5'
