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
bodies:
  - mentions: configurable
    matches: (function[\w$]*)?\([\w$]+,[\w$]+\)(=>)?[\w$.]+\([\w$]+,"name",\{value
  - mentions: Promise
    matches: (function[\w$]*)?\(?[\w$]+\)?(=>)?\{returnfunction\(\)\{var[\w$]+=this[,;](var)?[\w$]+=arguments;returnnewPromise
  - mentions: this[1]
    matches: (function[\w$]*)?\([\w$]+,[\w$]+\)(=>)?\{this\[0\]=[\w$]+[,;]this\[1\]=
  - mentions: instanceof
    matches: (function[\w$]*)?\(?[\w$]+\)?(=>)?\{returnthisinstanceof[\w$]+\?\(this\.v=
