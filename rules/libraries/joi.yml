kind: library
id: joi
explanation: Joi's schemas.
packages: ['(@hapi/)?joi', '@hapi/validate']
result_key: value
off_switch: noDefaults
functions:
  object: [object, compile]
  parse: [attempt]
  safe-parse: [validate]
methods:
  object: [keys, append, concat]
  default: [default]
  optional: [optional]
  no-default: [required, exist]
  preferences: [prefs, preferences, options]
  parse: [validateAsync]
  safe-parse: [validate]
examples:
  match:
    - code: |
        import Joi from "joi";
        const Options = Joi.object().keys({
          size: Joi.number().default(5).optional(),
          retry: Joi.object({ limit: Joi.number().default(3) }).default(),
        });
        export const run = (options) => Options.validate(options).value;
        export const check = (options) => Joi.attempt(options, Options);
      finds:
        default:run.size: '5'
        default:run.retry.limit: '3'
        default:check.size: '5'
    - code: |
        const Joi = require("joi");
        const schemas = { server: Joi.object({ routes: Joi.object({ a: Joi.number().default(1) }).default() }) };
        const apply = (type, options) => schemas[type].validate(options).value;
        exports.run = (options) => apply("server", { routes: { ...options.routes } });
      finds:
        default:run.routes.a: '1'
  no_match:
    - code: |
        import Joi from "joi";
        export const run = (options) => Joi.object({ size: Joi.number().min(5) }).validate(options);
      finds:
        default:run.size: 'absent'
    - code: |
        import Joi from "joi";
        const Options = Joi.object({ size: Joi.number().default(5), depth: Joi.number().default(2).required() });
        export const run = (options) => Options.validate(options, { noDefaults: true });
        export const check = (options) => Options.prefs({ noDefaults: true }).validate(options);
        export const parse = (options) => Options.validate(options);
      finds:
        default:run.size: 'absent'
        default:check.size: 'absent'
        default:parse.depth: 'absent'
