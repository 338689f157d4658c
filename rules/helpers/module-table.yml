kind: helper
id: module-table
acts_as: require
explanation: Runs one of the modules in a bundle's table. The group `table` names that table.
bodies:
  - mentions: 'exports'
    matches: '\(\w+\)\{(var|let|const|if).{0,200}exports:\{\},?\};(return)?(?P<table>\w+)\[\w+\](\.call)?\('
examples:
  match:
    - code: |
        var all = { 7: (m) => { m.exports = { run: (options) => options.size ?? 5 } } };
        function r(n) { var m = { exports: {} }; all[n](m, m.exports, r); return m.exports }
        module.exports = r(7);
      finds:
        default:run.size: '5'
  no_match:
    - code: |
        exports.run = function (options) { var plugin = { exports: {} }; return start(plugin, options.size ?? 5) };
      finds:
        default:run.size: '5'
