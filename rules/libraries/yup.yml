kind: library
id: yup
explanation: Yup's schemas.
packages: [yup]
functions:
  object: [object]
  lazy: [lazy]
methods:
  object: [shape, concat]
  prefault: [default]
  optional: [optional, notRequired]
  pick: [pick]
  omit: [omit]
  default-value: [getDefault]
  parse: [cast, validate, validateSync]
examples:
  match:
    - code: |
        import { number, object } from "yup";
        const Options = object().shape({ size: number().default(() => 5).required() });
        export const run = (options) => Options.cast(options);
      finds:
        default:run.size: '5'
  no_match:
    - code: |
        import { number, object } from "yup";
        export const run = (options) => object({ size: number().default(5) }).omit(["size"]).cast(options);
      finds:
        default:run.size: 'absent'
