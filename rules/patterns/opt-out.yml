kind: pattern
id: opt-out
finds: default
explanation: A setting that is kept as `option !== false` is on until the caller switches it off.
query: |
  (variable_declarator value: (binary_expression operator: "!==") @site)
  (assignment_expression right: (binary_expression operator: "!==") @site)
  (pair value: (binary_expression operator: "!==") @site)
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
  no_match:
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
