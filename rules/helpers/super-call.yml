kind: helper
id: super-call
acts_as: call-super
explanation: Runs a compiled class's parent constructor.
names:
  - _callSuper
  - _call_super
bodies:
  - mentions: 'Reflect.construct'
    matches: '\(\w+,\w+,\w+\)\{(return)?(\w+)=\w+\(\2\)[,;].{0,120}Reflect\.construct\(\2,\w+(\|\|\[\])?,'
examples:
  match:
    - code: |
        function s(t, c, a) { return c = parent(c), Reflect.construct(c, a || [], c) }
        function _inherits(c, p) {}
        function Base(options) { this.size = options.size ?? 5 }
        export function Box(options) { return s(this, Box, [options]) }
        _inherits(Box, Base);
      finds:
        default:Box.size: '5'
  no_match:
    - code: |
        export function run(kind, name, options) { name = clean(name); return Reflect.construct(kind, [options.size ?? 5]) }
      finds:
        default:run.size: '5'
