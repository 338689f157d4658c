kind: pattern
id: merged-defaults
finds: default
explanation: An object of defaults that the options are merged over, by spread, by `Object.assign` or by a function that
  copies keys.
query: |
  (object (spread_element)) @site
  (assignment_expression left: (subscript_expression)) @site
examples:
  match:
    - code: |
        export function run(options) {
          return { size: 5, ...options };
        }
      finds:
        default:run.size: '5'
    - code: |
        export function run(options) {
          return Object.assign({}, { size: 5 }, options);
        }
      finds:
        default:run.size: '5'
    - code: |
        function extend(target, source) {
          for (const key in source) target[key] = source[key];
          return target;
        }
        export const run = (options) => extend({ retry: { size: 5 } }, options);
      finds:
        default:run.retry.size: '5'
    - code: |
        export const run = (options) => send({ size: 5, ...(options.settings || {}) });
      finds:
        default:run.settings.size: '5'
    - code: |
        export const run = (options) => send({ size: 5, ...(options.size && { size: options.size }) });
      finds:
        default:run.size: '5'
  no_match:
    - code: |
        export function run(options) {
          return { ...options, size: 5 };
        }
      finds:
        default:run.size: absent
