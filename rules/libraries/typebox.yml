kind: library
id: typebox
explanation: TypeBox's schemas, whose last argument holds keywords of JSON Schema such as `default`.
packages: ['(@sinclair/)?typebox(/.*)?']
functions:
  object: [Object, Composite, Intersect]
  same: [Optional, Readonly, ReadonlyOptional, Partial, Required]
  pick: [Pick]
  omit: [Omit]
  parse: [Default, Parse, Cast, Repair]
  default-value: [Create]
  identity: [Clone]
  json-keywords: [Any, Array, Boolean, Enum, Integer, Literal, Null, Number, Record, String, Tuple, Union, Unknown, Unsafe]
examples:
  match:
    - code: |
        import { Type } from "@sinclair/typebox";
        import { Value } from "@sinclair/typebox/value";
        const Options = Type.Object({
          size: Type.Optional(Type.Number({ default: 5 })),
          retry: Type.Object({ limit: Type.Integer({ default: 3 }) }, { default: {} }),
        });
        export const run = (options) => Value.Default(Options, options);
      finds:
        default:run.size: '5'
        default:run.retry.limit: '3'
  no_match:
    - code: |
        import { Type } from "@sinclair/typebox";
        import { Value } from "@sinclair/typebox/value";
        export const run = (options) => Value.Check(Type.Object({ size: Type.Number({ default: 5 }) }), options);
      finds:
        default:run.size: 'absent'
