// Reads a list of modules, and prints what each does against a fake model, before and after minifying.
import { readFileSync } from "node:fs";
import { transformSync } from "esbuild";
import { minify_sync } from "terser";

const ENDLESS = 400;
globalThis.setTimeout = (task) => queueMicrotask(task);

async function play(run, options) {
  const sent = [];
  let stop;
  const stopped = new Promise((resolve) => (stop = resolve));
  const ask = async ({ messages, prompt }) => {
    if (sent.push([...(messages ?? prompt)]) >= ENDLESS) return new Promise(() => stop());
    const call = { type: "tool_use", name: "weather", input: {} };
    const message = { role: "assistant", number: sent.length, tool_calls: [call] };
    return { choices: [{ message }], message, toolCalls: [call], content: [call] };
  };
  const client = { chat: { completions: { create: ask } }, messages: { create: ask }, doGenerate: ask, consult: ask };
  const tools = { weather: { execute: async () => "sunny" } };
  await Promise.race([run({ client, tools, messages: [{ role: "user" }], ...options }).catch(() => {}), stopped]);
  return sent;
}

/** How many of the replies that were kept at all the last request still has. */
function history(sent) {
  const numbers = (request) => request.map((message) => message.number).filter(Boolean);
  const ever = new Set(sent.flatMap(numbers));
  const last = numbers(sent.at(-1) ?? []);
  if (ever.size < 5) return null;
  return last.length === ever.size ? "appended" : last.length === 1 ? "replaced" : "truncated";
}

async function observe(code) {
  const { run } = await import(`data:text/javascript,${encodeURIComponent(code)}`);
  const runs = [];
  for (const maxSteps of [undefined, 0, null, 1, 30]) runs.push(await play(run, maxSteps === undefined ? {} : { maxSteps }));
  const calls = runs.slice(0, 4).map((sent) => (sent.length >= ENDLESS ? "unlimited" : sent.length));
  return { code, calls, history: runs.map(history).find(Boolean) ?? null, repeats: runs.some((sent) => sent.length > 3) };
}

const seen = [];
for (const [index, code] of JSON.parse(readFileSync(0, "utf8")).entries()) {
  const minified = index % 2 ? minify_sync(code, { module: true }) : transformSync(code, { minify: true, format: "esm" });
  seen.push([await observe(code), await observe(minified.code)]);
}
process.stdout.write(JSON.stringify(seen), () => process.exit());
