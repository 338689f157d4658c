kind: library
id: settings
explanation: A function of any dependency whose name says that it reads an environment variable or tidies an address.
functions:
  environment: ['(get|read)(Env|Environment)(Var|Variable)?', 'load(Optional)?Setting']
  identity: ['(without|strip|trim|remove)TrailingSlash(es)?', '(validate|normalize)(Base)?(URL|Url)']
examples:
  match:
    - code: |
        import { getEnv } from "toolbox";
        export const run = (options) => wait(Number(options.timeout ?? getEnv("APP_TIMEOUT") ?? 5));
      finds:
        default:run.timeout: '5'
        default:process.env.APP_TIMEOUT: '5'
    - code: |
        import { loadOptionalSetting, withoutTrailingSlash } from "toolbox";
        export function connect(options) {
          const given = loadOptionalSetting({ value: options.baseURL, variable: "APP_URL" });
          return open(withoutTrailingSlash(given) ?? "https://example.com/v1");
        }
      finds:
        default:connect.baseURL: '"https://example.com/v1"'
  no_match:
    - code: |
        import { lookUp } from "toolbox";
        export const run = (options) => open(lookUp(options.host) ?? "localhost");
      finds:
        default:run.host: 'absent'
