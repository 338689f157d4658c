kind: library
id: merge-functions
explanation: A function of any dependency whose name says that it merges options, tests them or passes them on.
functions:
  assign: ['(merge|extend)(Configs?|Options|Objects)?', xtend, '(object-)?assign', extend-shallow]
  merge: ['deep-?([mM]erge|[eE]xtend)(Configs?|Options|Objects)?', '(merge|extend)(Deep|-deep)', applyToDefaults, deepmerge-ts]
  defaults: [defaults]
  defaults-deep: [defaultsDeep, defaultsdeep]
  defaults-nullish: [defu, defuFn]
  checked: ['(parse|validate)\w*(Options|Config|Settings|Params)', 'clone(Deep)?', deepClone, klona]
  defined-only: ['(strip|remove|omit|drop)Undefined\w*']
  is-undefined: [isUndefined]
  is-nullish: [isNil, isNullish, isNullOrUndefined]
  is-type: ['is(Number|String|Boolean|Function|Object|PlainObject)']
  as-list: [asArray, castArray, ensureArray, arrify]
  ambient: ['get\w*(Store|Config)']
  debug-switch: [debuglog]
  inherit: [inherits]
examples:
  match:
    - code: |
        import { defu } from "defu";
        export const run = (options) => defu({ size: options.size }, options, { size: null }, { size: 5, retry: { limit: 3 } });
      finds:
        default:run.size: '5'
        default:run.retry.limit: '3'
    - code: |
        import deepmerge from "deepmerge";
        export const run = (options) => deepmerge({ retry: { limit: 3 } }, options);
      finds:
        default:run.retry.limit: '3'
    - code: |
        import { debuglog } from "node:util";
        export const run = ({ level = debuglog("pkg").enabled ? "full" : "none" }) => log(level);
      finds:
        default:run.level: '"none"'
  no_match:
    - code: |
        import { combine } from "toolbox";
        export const run = (options) => combine({ size: 5 }, options);
      finds:
        default:run.size: 'absent'
