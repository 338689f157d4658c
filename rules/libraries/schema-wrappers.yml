kind: library
id: schema-wrappers
explanation: A function of any dependency that wraps a schema, or puts off making it, and leaves its defaults as they are.
functions:
  identity: ['(zod|standard|as)(Schema|Validator)']
  result: ['lazy(Schema|Validator)']
examples:
  match:
    - code: |
        import { lazySchema, parseProviderOptions, zodSchema } from "utils";
        import { z } from "zod";
        const schema = lazySchema(() => zodSchema(z.object({ size: z.number().default(5) })));
        export const run = (options) => use(parseProviderOptions({ provider: "a", options, schema }));
      finds:
        default:run.size: '5'
  no_match:
    - code: |
        import { parseProviderOptions, wrap } from "utils";
        import { z } from "zod";
        const schema = wrap(z.object({ size: z.number().default(5) }));
        export const run = (options) => use(parseProviderOptions({ provider: "a", options, schema }));
      finds:
        default:run.size: 'absent'
