kind: pattern
id: boolean-fallback
finds: default
explanation: A minifier's spelling of a fallback to `false`.
query: |
  (binary_expression operator: "&&" right: [(identifier) (member_expression) (unary_expression)]) @site
examples:
  match:
    - code: |
        export function run(options) {
          var given;
          return send(null != (given = options.strict) && given);
        }
      finds:
        default:run.strict: 'false'
  no_match:
    - code: |
        export const run = (options) => send(options.strict != null && options.verbose);
      finds:
        default:run.strict: absent
