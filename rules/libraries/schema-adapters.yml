kind: library
id: schema-adapters
explanation: A function of any dependency that parses a value with a schema from another library.
result_key: data
functions:
  safe-parse: ['\w+SafeParse(Async)?']
  parse: ['\w+Parse(Async)?']
examples:
  match:
    - code: |
        import { z } from "zod";
        import { anySafeParse } from "toolbox";
        const Options = z.object({ keep: z.number().default(20), prefix: z.string().optional() });
        export function run(options) {
          const { data } = anySafeParse(Options, options);
          return use(data.keep, data.prefix ?? "Summary");
        }
      finds:
        default:run.keep: '20'
        default:run.prefix: '"Summary"'
  no_match:
    - code: |
        import { jsonParse } from "toolbox";
        export const run = (text) => use(jsonParse(text).size ?? 5);
      finds:
        default:run.size: 'absent'
