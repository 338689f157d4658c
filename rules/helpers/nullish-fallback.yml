kind: helper
id: nullish-fallback
acts_as: nullish
explanation: Gives its first argument or, where that is absent, calls its second. Sucrase compiles `??` to it.
names: [_nullishCoalesce, _asyncNullishCoalesce]
examples:
  match:
    - code: |
        function _nullishCoalesce(lhs, rhsFn) { if (lhs != null) { return lhs; } else { return rhsFn(); } }
        exports.run = (options) =>
          send(_nullishCoalesce(_optionalChain([options, 'optionalAccess', _ => _.size]), () => ( 5)));
      finds:
        default:run.size: '5'
  no_match:
    - code: |
        import { _both } from "toolbox";
        export const run = (options) => send(_both(options.size, () => 5));
      finds:
        default:run.size: absent
