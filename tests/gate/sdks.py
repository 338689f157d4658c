"""Made-up SDKs whose defaults and loops a test can vary."""

IMPORT = 'import { ask, askTwice, other, Client, generate } from "sdk";\n'
RETRIES = "default:ask.maxRetries"


def client(retries=2, quiet="false", timeout=1000):
    return f"""
export function ask({{ prompt, maxRetries = {retries}, quiet = {quiet} }} = {{}}) {{
  return send(prompt, maxRetries, quiet);
}}
export function askTwice(prompt) {{ return [ask({{ prompt }}), ask({{ prompt }})]; }}
export function other({{ size = 1 }} = {{}}) {{ return size; }}
export class Client {{
  constructor(options = {{}}) {{ this.base = options.base ?? "/"; }}
  get(path, options = {{}}) {{ return send(path, options.timeout || {timeout}); }}
  close() {{ return this.base; }}
}}
"""


def looping(cap=1, condition="response.toolCalls.length > 0", history="[...messages, response.message, ...results]"):
    return f"""
export async function generate({{ model, tools, messages, maxSteps = {cap} }}) {{
  let step = 0;
  let response;
  do {{
    response = await model.doGenerate({{ messages, tools }});
    const results = await Promise.all(response.toolCalls.map((call) => tools[call.name].execute(call.args)));
    messages = {history};
    step++;
  }} while ({condition} && step < maxSteps);
  return response;
}}
"""


def drift(report, fact):
    return next(drift for package in report.packages for drift in package.drift if drift.fact == fact)


def lines(drift):
    return [(usage.line, usage.relies) for usage in drift.usages]
