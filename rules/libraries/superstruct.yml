kind: library
id: superstruct
explanation: Superstruct's schemas. Only `create` and `mask` fill in defaults.
packages: [superstruct]
functions:
  object: [object, type, assign]
  prefault: [defaulted]
  same: [optional, nullable, refine, size, min, max]
  pick: [pick]
  omit: [omit]
  parse: [create, mask]
methods:
  parse: [create, mask]
  fields: [schema]
examples:
  match:
    - code: |
        import { create, defaulted, number, object } from "superstruct";
        export const run = (options) => create(options, object({ size: defaulted(number(), 5) }));
      finds:
        default:run.size: '5'
  no_match:
    - code: |
        import { assert, defaulted, number, object } from "superstruct";
        export const run = (options) => assert(options, object({ size: defaulted(number(), 5) }));
      finds:
        default:run.size: 'absent'
