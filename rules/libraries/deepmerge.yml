kind: library
id: deepmerge
explanation: The function of deepmerge that takes a list. Its main function is among the merge functions.
packages: [deepmerge]
functions:
  merge: [all]
examples:
  match:
    - code: |
        import deepmerge from "deepmerge";
        export const run = (options) => deepmerge.all([{ retry: { limit: 3 } }, { retry: { wait: 1 } }, options]);
      finds:
        default:run.retry.limit: '3'
  no_match:
    - code: |
        import tasks from "tasks";
        export const run = (options) => tasks.all([{ size: 5 }, options]);
      finds:
        default:run.size: 'absent'
