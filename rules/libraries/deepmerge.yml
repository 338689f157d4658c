kind: library
id: deepmerge
explanation: The deep merges in which a key that is `undefined` overwrites the value before it.
packages: [deepmerge, ts-deepmerge, merge-options, deep-extend]
functions:
  merge-undefined: [all, merge, deepmerge, ts-deepmerge, merge-options, deep-extend]
examples:
  match:
    - code: |
        import deepmerge from "deepmerge";
        export const run = (options) => deepmerge.all([{ retry: { limit: 3 } }, { retry: { wait: 1 } }, options]);
      finds:
        default:run.retry.limit: '3'
  no_match:
    - code: |
        import deepmerge from "deepmerge";
        export const run = (options) => deepmerge({ size: 5 }, { size: options.size });
      finds:
        default:run.size: 'absent'
    - code: |
        import tasks from "tasks";
        export const run = (options) => tasks.all([{ size: 5 }, options]);
      finds:
        default:run.size: 'absent'
