kind: helper
id: export-binding
acts_as: create-binding
explanation: Exports one name of another module.
names:
  - __createBinding
examples:
  match:
    - code: |
        function __createBinding(to, from, name, alias) {}
        __createBinding(exports, { inner: (options) => options.size ?? 5 }, "inner", "run");
      finds:
        default:run.size: '5'
  no_match:
    - code: |
        exports.run = function createBinding(to, options) { return options.size ?? 5 };
      finds:
        default:run.size: '5'
