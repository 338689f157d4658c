kind: pattern
id: fallback-operator
finds: default
explanation: A fallback with `??`, `||`, `??=` or `||=`.
query: |
  (binary_expression operator: ["??" "||"]) @site
  (augmented_assignment_expression operator: ["??=" "||="]) @site
  ; A minifier's `if (size == null) size = 5`.
  (binary_expression operator: "&&" right: (parenthesized_expression)) @site
examples:
  match:
    - code: |
        export function run(options) {
          return options.size ?? 5;
        }
      finds:
        default:run.size: '5'
    - code: |
        export function run(options) {
          return options.size || 5;
        }
      finds:
        default:run.size: '5'
    - code: |
        export function run(options) {
          options.size ??= 5;
          return options;
        }
      finds:
        default:run.size: '5'
    - code: |
        export function run(size) {
          size == null && (size = 5);
          return size;
        }
      finds:
        default:run.size: '5'
  no_match:
    - code: |
        export function run(options) {
          if (options.size || isLarge()) grow();
        }
      finds:
        default:run.size: absent
    - code: |
        export function run(options) {
          return options.size ?? options.length;
        }
      finds:
        default:run.size: absent
