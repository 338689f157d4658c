kind: helper
id: pass-through
acts_as: identity
explanation: Gives back its first argument, or something that behaves like it.
names:
  - __name
  - __await
  - __awaitAsyncGenerator
  - __yieldStar
  - __asyncDelegator
  - __values
  - __read
  - _asyncToGenerator
  - _async_to_generator
  - _wrapAsyncGenerator
  - _wrap_async_generator
  - _awaitAsyncGenerator
  - _await_async_generator
  - _slicedToArray
  - _sliced_to_array
  - _toConsumableArray
  - _to_consumable_array
  - _assertThisInitialized
  - _assert_this_initialized
  - _wrapNativeSuper
  - _wrap_native_super
  - _classCallCheck
  - _class_call_check
  - _class_private_method_init
  - _classPrivateMethodInitSpec
bodies:
  - mentions: 'configurable'
    matches: '\(\w+,\w+\)[\w.]+\(\w+,"name",\{value'
  - mentions: 'new Promise'
    matches: '\(\w+\)\{returnfunction\(\)\{var\w+=this[,;](var)?\w+=arguments;returnnewPromise'
  - mentions: 'this[1]'
    matches: '\(\w+,\w+\)\{this\[0\]=\w+[,;]this\[1\]=\w+;?\}$'
  - mentions: 'this instanceof'
    matches: '\(\w+\)\{returnthisinstanceof\w+\?\(this\.v='
  - mentions: 'been initialised'
    matches: '\(\w+\)((?!function[\w(]).){0,200}beeninitialised'
examples:
  match:
    - code: |
        var n = (f, value) => put(f, "name", { value, configurable: true });
        export const run = n((options) => options.size ?? 5, "run");
      finds:
        default:run.size: '5'
  no_match:
    - code: |
        export const run = { __read(options) {}, __values: 1, go: (options) => options.size ?? 5 };
      finds:
        default:run.go.size: '5'
