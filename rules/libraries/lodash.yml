kind: library
id: lodash
explanation: Lodash, and the libraries that share its names.
packages: ['(lodash|underscore|es-toolkit)([-./].*)?']
functions:
  assign: [assign, assignIn, extend]
  merge: [merge, mergeWith, toMerged]
  defaults: [defaults]
  defaults-deep: [defaultsDeep]
  get: [get, result]
  default-to: [defaultTo]
  without: [omit]
  only: [pick]
  defined-only: [omitBy, pickBy]
  has: [has, hasIn]
  identity: [identity, clone, cloneDeep, once, memoize, debounce, throttle]
examples:
  match:
    - code: |
        import _ from "lodash";
        export const run = (options) => _.merge({}, { size: 5, retry: { wait: 1 } }, { retry: { limit: 3 } }, options);
        export const pick = (options) => _.defaults({ size: options.size }, { size: 5 });
        export const read = (options) => send(_.get(options, "retry.limit", 3));
      finds:
        default:run.size: '5'
        default:run.retry.wait: '1'
        default:run.retry.limit: '3'
        default:pick.size: '5'
        default:read.retry.limit: '3'
    - code: |
        import merge from "lodash/merge.js";
        export const run = (options) => merge({ size: 5 }, { size: options.size });
      finds:
        default:run.size: '5'
    - code: |
        import { has, isNil, isNumber, omitBy, pick } from "lodash-es";
        export const run = (o) => send(isNumber(o.size) ? o.size : 5, has(o, "wait") ? o.wait : 1);
        export const mix = (o) => send({ size: 5, wait: 1, ...omitBy({ size: o.size }, isNil), ...pick(o, ["wait"]) });
      finds:
        default:run.size: '5'
        default:run.wait: '1'
        default:mix.size: '5'
        default:mix.wait: '1'
  no_match:
    - code: |
        import { assign } from "lodash-es";
        export const run = (options) => assign({ size: 5 }, { size: options.size });
      finds:
        default:run.size: 'absent'
