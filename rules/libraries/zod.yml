kind: library
id: zod
explanation: Zod's schemas, as version 4 reads them, with the functions of zod/mini.
packages: ['zod(/.*)?']
bundled: true
result_key: data
functions:
  object: [object, strictObject, looseObject, extend, safeExtend, merge, intersection]
  default: [_default]
  prefault: [prefault]
  catch: [catch, _catch]
  optional: [optional, nullish]
  same: [nullable, readonly, partial, catchall]
  partial: [required]
  no-default: [nonoptional]
  pick: [pick]
  omit: [omit]
  union: [union, discriminatedUnion]
  pipe: [pipe]
  preprocess: [preprocess]
  lazy: [lazy]
  parse: [parse, parseAsync]
  safe-parse: [safeParse, safeParseAsync]
methods:
  object: [extend, safeExtend, merge, and]
  default: [default]
  prefault: [prefault]
  catch: [catch]
  optional: [optional, nullish]
  no-default: [removeDefault, unwrap, nonoptional]
  partial: [required]
  plain: [array, keyof]
  pick: [pick]
  omit: [omit]
  transform: [transform]
  pipe: [pipe]
  fields: [shape]
  parse: [parse, parseAsync, validateSync]
  safe-parse: [safeParse, safeParseAsync, spa]
examples:
  match:
    - code: |
        import { z } from "zod/v4";
        const count = z.number().int();
        const Options = z.object({
          size: count.default(5).optional(),
          stop: z.array(z.string()).default(() => ["end"]),
          depth: count.catch(2),
          wait: count.optional().transform((wait) => wait ?? 100),
          retry: z.object({ limit: count.default(3) }).prefault({}),
          secret: count.default(1),
        });
        export const run = (options) => Options.omit({ secret: true }).partial().safeParse(options);
      finds:
        default:run.size: '5'
        default:run.stop: '["end"]'
        default:run.depth: '2'
        default:run.wait: '100'
        default:run.retry.limit: '3'
        default:run.secret: 'absent'
    - code: |
        import * as z from "zod/mini";
        const Options = z.extend(z.object({ size: z._default(z.number(), 5) }), { depth: z.catch(z.number(), 2) });
        export const run = (options) => z.parse(Options, options);
      finds:
        default:run.size: '5'
        default:run.depth: '2'
    - code: |
        import { z } from "zod/v4";
        export const run = (options) => send(z.number().default(5).parse(options.size));
      finds:
        default:run.size: '5'
    - code: |
        import { z } from "zod/v4";
        const parse = (schema, value) => schema.parse(value);
        const Options = z.union([z.object({ size: z.number().default(5) }), z.object({ name: z.string() })]);
        export const run = (options) => parse(Options, { size: options.size });
      finds:
        default:run.size: '5'
  no_match:
    - code: |
        import { z } from "zod/v4";
        const Options = z.object({
          retry: z.object({ limit: z.number().default(3) }).default({}),
          list: z.array(z.number().default(1)),
          depth: z.number().optional().catch(2),
          wait: z.number().catch(1).optional(),
          name: z.string().transform((name) => ({ name })),
        });
        export const run = (options) => Options.parse(options);
      finds:
        default:run.retry.limit: 'absent'
        default:run.list: 'absent'
        default:run.depth: 'absent'
        default:run.wait: 'absent'
        default:run.name: 'absent'
    - code: |
        import { z } from "zod/v4";
        export const run = (options) => z.object({ size: z.number().default(5) }).required().parse(options);
      finds:
        default:run.size: 'absent'
