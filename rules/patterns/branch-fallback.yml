kind: pattern
id: branch-fallback
finds: default
explanation: An `if` or a `case` that assigns or returns a value when an option is absent.
query: |
  [(if_statement) (switch_case)] @site
examples:
  match:
    - code: |
        export function run(options) {
          if (options.size == null) options.size = 5;
          return options;
        }
      finds:
        default:run.size: '5'
    - code: |
        export function run(options) {
          let size = 5;
          if (options.size !== undefined) size = options.size;
          return size;
        }
      finds:
        default:run.size: '5'
    - code: |
        export function run(options) {
          if (!options.size) return 5;
          return options.size;
        }
      finds:
        default:run.size: '5'
  no_match:
    - code: |
        export function run(options) {
          if (options.size == null) throw new Error("no size");
          return options.size;
        }
      finds:
        default:run.size: absent
