kind: library
id: ajv
explanation: JSON Schema as Ajv reads it, which fills in defaults only with `useDefaults`.
packages: ['ajv(/dist/.*)?']
switch: useDefaults
functions:
  validator: ['[aA]jv\d*', '\d+', default]
methods:
  json-schema: [compile, compileAsync]
  parse: [validate]
examples:
  match:
    - code: |
        import Ajv from "ajv";
        const schema = { type: "object", properties: { retry: { properties: { limit: { default: 3 } }, default: {} } } };
        const check = new Ajv({ useDefaults: true }).compile(schema);
        export function run(options) {
          if (!check(options)) throw new Error("Bad options");
          return send(options);
        }
      finds:
        default:run.retry.limit: '3'
  no_match:
    - code: |
        import Ajv from "ajv";
        const check = new Ajv().compile({ type: "object", properties: { size: { default: 5 } } });
        export const run = (options) => check(options);
      finds:
        default:run.size: 'absent'
