kind: pattern
id: conditional-fallback
finds: default
explanation: A conditional expression that picks a value when an option is absent. Compilers write `??` and parameter
  defaults this way.
query: |
  (ternary_expression) @site
examples:
  match:
    - code: |
        export function run(options) {
          var _a;
          return (_a = options.size) != null ? _a : 5;
        }
      finds:
        default:run.size: '5'
    - code: |
        export function run(options) {
          return typeof options.size === "number" ? options.size : 5;
        }
      finds:
        default:run.size: '5'
    - code: |
        export function run(options) {
          return "size" in options ? options.size : 5;
        }
      finds:
        default:run.size: '5'
    - code: |
        export function run() {
          var size = arguments.length > 0 && arguments[0] !== undefined ? arguments[0] : 5;
          return size;
        }
      finds:
        default:run.arg1: '5'
  no_match:
    - code: |
        export function run(options) {
          return options.large ? options.size : 5;
        }
      finds:
        default:run.size: absent
    - code: |
        export function run(options) {
          return Array.isArray(options.size) ? options.size : [options.size];
        }
      finds:
        default:run.size: absent
