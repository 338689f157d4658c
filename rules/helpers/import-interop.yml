kind: helper
id: import-interop
acts_as: interop
explanation: Lets a CommonJS module be imported as an ES module.
names:
  - __toESM
  - __importDefault
  - __importStar
  - _interopRequireDefault
  - _interopRequireWildcard
  - _interop_require_default
  - _interop_require_wildcard
  - _interopDefault
  - _interopDefaultLegacy
  - _interopNamespace
  - _interopNamespaceDefault
bodies:
  - mentions: '__esModule'
    matches: '\(\w+,\w+,\w+\)\(\w+=(\w+!==?null|null!=\w+|\w+==null)\?'
  - mentions: '__esModule'
    matches: '\(\w+\)\{(return|if\()\w+&&\w+\.__esModule(\?\w+:\{"?default|\)return\w+;)'
  - mentions: '__esModule'
    matches: '\(\w+,\w+\)\{if\(!\w+&&\w+&&\w+\.__esModule\)'
examples:
  match:
    - code: |
        function i(m) { if (m && m.__esModule) return m; return wrap(m) }
        var limits = i({ size: 5 });
        exports.run = (options) => options.size ?? limits.default.size;
      finds:
        default:run.size: '5'
  no_match:
    - code: |
        exports.run = function (options) { return load(options.plugin.__esModule, options.size ?? 5) };
      finds:
        default:run.size: '5'
