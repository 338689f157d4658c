kind: library
id: option-resolvers
explanation: A function of any dependency that checks the options for one provider, and gives them back under `options`.
functions:
  checked: ['resolve\w*ProviderOptions']
result_key: options
examples:
  match:
    - code: |
        import { resolveProviderOptions } from "toolbox";
        export async function ask({ providerOptions }) {
          const { options } = await resolveProviderOptions({ providerOptions, namespaces: ["own"], schema });
          return send({ strict: options?.strict ?? true });
        }
      finds:
        default:ask.providerOptions.strict: 'true'
  no_match:
    - code: |
        import { resolveHost } from "toolbox";
        export const ask = (given) => send({ strict: resolveHost(given).options.strict ?? true });
      finds:
        default:ask.strict: 'absent'
