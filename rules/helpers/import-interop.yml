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
  - mentions: __esModule
    matches: (function[\w$]*)?\([\w$]+,[\w$]+,[\w$]+\)(=>)?\([\w$]+=([\w$]+!=null|null!=[\w$]+)\?
  - mentions: __esModule
    matches: (function[\w$]*)?\(?[\w$]+\)?(=>)?\{(return|if\()[\w$]+&&[\w$]+\.__esModule(\?[\w$]+:\{"?default|\)return[\w$]+;)
  - mentions: __esModule
    matches: (function[\w$]*)?\([\w$]+,[\w$]+\)(=>)?\{if\(![\w$]+&&[\w$]+&&[\w$]+\.__esModule\)
