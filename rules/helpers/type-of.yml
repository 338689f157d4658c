kind: helper
id: type-of
acts_as: typeof
explanation: '`typeof`, for engines without symbols.'
names:
  - _typeof
  - _type_of
bodies:
  - mentions: 'symbol'
    matches: '\(\w+\)\{(".{0,26}";)?return\(?\w+="function"==typeofSymbol&&"symbol"=='
  - mentions: 'symbol'
    matches: '\(\w+\)\{(".{0,26}";)?return\w+&&.{0,30}&&\w+\.constructor===Symbol\?"symbol":typeof'
examples:
  match:
    - code: |
        function t(x) { return x && hasSymbols && x.constructor === Symbol ? "symbol" : typeof x }
        export const run = (options) => t(options.size) === "number" ? options.size : 5;
      finds:
        default:run.size: '5'
  no_match:
    - code: |
        export const run = (options) => typeof options.key === "symbol" ? 0 : options.size ?? 5;
      finds:
        default:run.size: '5'
