kind: helper
id: super-access
acts_as: super-get
explanation: Reads a member of a compiled class's parent, as Babel does.
names:
  - _superPropGet
bodies:
  - mentions: '.prototype'
    matches: '\(\w+,\w+,\w+,\w+\)\{var\w+=.{0,40}\(1&(\w+)\?\w+\.prototype:.{0,40}return2&\1'
examples:
  match:
    - code: |
        function _superPropGet(c, k, t, flags) {}
        function _inherits(c, p) {}
        function Base() {}
        Base.prototype.fill = function (options) { return options.size ?? 5 };
        export function Box() {}
        _inherits(Box, Base);
        Box.prototype.run = function (options) { return _superPropGet(Box, "fill", this, 3)([options]) };
      finds:
        default:Box.run.size: '5'
  no_match:
    - code: |
        export function run(kind, key, flags, options) { var p = pick(1 & flags ? kind.prototype : options.size ?? 5) }
      finds:
        default:run.size: '5'
