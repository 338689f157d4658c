kind: pattern
id: schema-default
finds: default
explanation: A `.default()` on a field of a validation schema.
query: |
  (call_expression
    function: (member_expression object: (call_expression) property: (property_identifier) @method)
    arguments: (arguments . (_) @value .)
    (#any-of? @method "default" "prefault")) @site
examples:
  match:
    - code: |
        import { z } from "zod";
        const Options = z.object({ size: z.number().min(1).default(5).describe("How many") });
        export const run = (options) => Options.parse(options);
      finds:
        default:run.size: '5'
  no_match:
    - code: |
        import { z } from "zod";
        const Options = z.object({ size: z.number() });
        export const run = (options) => Options.parse(options);
      finds:
        default:run.size: absent
