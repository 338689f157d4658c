kind: pattern
id: parameter-default
finds: default
explanation: A default in a parameter list or in a destructuring pattern.
query: |
  [(assignment_pattern) (object_assignment_pattern)] @site
examples:
  match:
    - code: |
        export function run({ size = 5 } = {}) {
          return size;
        }
      finds:
        default:run.size: '5'
    - code: |
        export function run(text, size = 5) {
          return size;
        }
      finds:
        default:run.size: '5'
    - code: |
        export function run(options) {
          const { size: renamed = 5 } = options;
          return renamed;
        }
      finds:
        default:run.size: '5'
  no_match:
    - code: |
        export function run({ size = undefined }) {
          return size;
        }
      finds:
        default:run.size: absent
