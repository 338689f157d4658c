kind: call
id: object-schemas
role: schema
explanation: Calls that make the validation schema of an object from the schemas of its fields.
names:
  - (^|\.)(object|strictObject|looseObject)$
  - \.(extend|safeExtend|shape)$
examples:
  match:
    - code: |
        import { z } from "zod";
        export const Options = z.object({}).extend({ size: z.number().default(5) });
      finds:
        default:Options.size: '5'
  no_match:
    - code: |
        import { z } from "zod";
        export const Options = z.table({ size: z.number().default(5) });
      finds:
        default:Options.size: absent
