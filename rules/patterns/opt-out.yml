kind: pattern
id: opt-out
finds: default
explanation: An option that is only compared with `false` is on until the caller switches it off.
query: |
  (binary_expression operator: ["!==" "===" "!=" "=="]) @site
examples:
  match:
    - code: |
        export const parser = (options) => make({ strict: options.strict !== false });
      finds:
        default:parser.strict: 'true'
    - code: |
        export function send(o) { const retry = !1 !== o.retry; again(retry); }
      finds:
        default:send.retry: 'true'
    - code: |
        export function send(options) { if (options.verify !== false) verify(); }
      finds:
        default:send.verify: 'true'
    - code: |
        export function send(options) { if (options.compress === false) return plain(); return zipped(); }
      finds:
        default:send.compress: 'true'
  no_match:
    - code: |
        export function send(options) { if (options.timeout !== false) wait(options.timeout); }
      finds:
        default:send.timeout: absent
    - code: |
        export const parser = (options) => make({ loose: options.loose === true });
      finds:
        default:parser.loose: absent
    - code: |
        export function send({ timeout = 500 }) { const waits = timeout !== false; wait(waits); }
      finds:
        default:send.timeout: '500'
    - code: |
        export function send(options) { const on = options.limiter !== false; limit(on, { most: 5, ...options.limiter }); }
      finds:
        default:send.limiter: absent
    - code: |
        export function send(o) { if (o.token || (o.token !== false && sameOrigin())) sign(); }
      finds:
        default:send.token: absent
