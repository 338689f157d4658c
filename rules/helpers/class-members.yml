kind: helper
id: class-members
acts_as: create-class
explanation: Puts methods on a class that was compiled to a function.
names:
  - _createClass
  - _create_class
bodies:
  - mentions: '.prototype,'
    matches: '\(\w+,\w+,\w+\)\{(return|if\()\w+(&&|\))\w+\(\w+\.prototype,\w+\)'
examples:
  match:
    - code: |
        function c(k, m, s) { return m && put(k.prototype, m), k }
        export var Box = c(function () {}, [{ key: "fill", value: function (options) { return options.size ?? 5 } }]);
      finds:
        default:Box.fill.size: '5'
  no_match:
    - code: |
        export function run(kind, mixin, options) { return mixin && extend(kind.prototype, options.size ?? 5) }
      finds:
        default:run.size: '5'
