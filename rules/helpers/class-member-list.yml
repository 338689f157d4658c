kind: helper
id: class-member-list
acts_as: define-members
explanation: Puts a list of members on a prototype or a class.
bodies:
  - mentions: '.enumerable'
    matches: '\(\w+,\w+\)\{for\(var\w+=0;.{0,70}\.enumerable\|\|.{0,140}\.key\)?,'
examples:
  match:
    - code: |
        function m(t, l) { for (var i = 0; i < l.length; i++) l[i].enumerable ||= false, put(t, l[i].key, l[i]) }
        export function Box() {}
        m(Box.prototype, [{ key: "fill", value: function (options) { return options.size ?? 5 } }]);
      finds:
        default:Box.fill.size: '5'
  no_match:
    - code: |
        export function run(rows, options) { for (var i = 0; i < 9; i++) show(rows[i].enumerable, options.size ?? 5) }
      finds:
        default:run.size: '5'
