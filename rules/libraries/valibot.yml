kind: library
id: valibot
explanation: Valibot's schemas.
packages: ['valibot', '@valibot/valibot']
result_key: output
functions:
  object: ['(strict|loose)?[oO]bject(WithRest)?(Async)?', 'intersect(Async)?']
  prefault: ['(optional|exactOptional|nullish|undefinedable)(Async)?']
  catch: ['fallback(Async)?']
  same: ['(pipe|nullable|config|message)(Async)?']
  partial: ['partial(Async)?']
  pick: [pick]
  omit: [omit]
  lazy: ['lazy(Async)?']
  parse: ['parse(Async)?']
  parser: ['parser(Async)?']
  default-value: ['getDefaults?(Async)?']
  union: ['(union|variant)(Async)?']
  safe-parse: ['safeParse(Async)?']
methods:
  fields: [entries]
examples:
  match:
    - code: |
        import * as v from "valibot";
        const Base = v.object({ size: v.optional(v.pipe(v.number(), v.minValue(1)), 5) });
        const Options = v.object({ ...Base.entries, stop: v.nullish(v.array(v.string()), () => []) });
        export const run = (options) => v.safeParse(Options, options).output;
      finds:
        default:run.size: '5'
        default:run.stop: '[]'
  no_match:
    - code: |
        import { nullable, number, object, optional, parse } from "valibot";
        const Options = object({ size: optional(number()), depth: nullable(number(), 2) });
        export const run = (options) => parse(Options, options);
      finds:
        default:run.size: 'absent'
        default:run.depth: 'absent'
