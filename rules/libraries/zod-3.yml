kind: library
id: zod-3
explanation: >-
  Where Zod 3 differs: `optional` and `partial` hide a default inside them, `required` does not, and a default is
  parsed like a given value. It applies unless the package asks for version 4 alone.
packages: ['zod/v3', 'zod@(?![\^~>= ]*[4-9][^|]*$).*']
functions:
  no-default: [optional]
methods:
  no-default: [optional, nullish]
  partial: [partial, deepPartial]
  prefault: [default]
  same: [required]
examples:
  match:
    - code: |
        import { z } from "zod/v3";
        const Options = z.object({
          size: z.number().optional().default(5),
          retry: z.object({ limit: z.number().default(3) }).default({}),
        });
        export const run = (options) => Options.required().parse(options);
      finds:
        default:run.size: '5'
        default:run.retry.limit: '3'
  no_match:
    - code: |
        import { z } from "zod/v3";
        const Options = z.object({ size: z.number().default(5).optional(), depth: z.number().default(2) });
        export const run = (options) => Options.partial({ depth: true }).parse(options);
      finds:
        default:run.size: 'absent'
        default:run.depth: 'absent'
