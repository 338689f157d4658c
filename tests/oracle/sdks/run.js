// Runs one arm: node run.js '{"arm": ..., "url": ..., "shape": ..., "options": {...}}'. Prints what the caller saw.
import { z } from "zod";

const { arm, url, shape, options } = JSON.parse(process.argv[2]);
const send = fetch;
globalThis.fetch = (target, ...rest) =>
  String(target.url ?? target).startsWith(new URL(url).origin) ? send(target, ...rest) : Promise.reject(new Error("not the capture server"));
const apiKey = "unused";
const prompt = "What is the weather?";
const parameters = z.object({ city: z.string() });
const schema = { type: "object", properties: { city: { type: "string" } }, required: ["city"] };
let toolRuns = 0;
const lookUp = async () => `weather-result-${++toolRuns}`;

async function kitAgent(withTool = true) {
  const kit = await import("@inngest/agent-kit");
  const connection = { model: "capture", apiKey, baseUrl: `${url}/`, defaultParameters: { max_tokens: 100 } };
  const model = kit[shape](connection);
  const tools = withTool ? [kit.createTool({ name: "weather", description: "Weather", parameters, handler: lookUp })] : [];
  return { kit, model, agent: kit.createAgent({ name: "agent", system: "Answer.", model, tools }) };
}

async function runKitAgent(withTool) {
  const { agent } = await kitAgent(withTool);
  const { output } = await agent.run(prompt, options);
  return { text: output.map((message) => (message.type === "text" ? message.content : "")).join("") };
}

async function aiSettings() {
  const ai = await import("ai");
  const model =
    shape === "openai"
      ? (await import("@ai-sdk/openai")).createOpenAI({ apiKey, baseURL: url }).chat("capture")
      : (await import("@ai-sdk/anthropic")).createAnthropic({ apiKey, baseURL: url })("capture");
  const tools = { weather: ai.tool({ inputSchema: parameters, execute: lookUp }) };
  const cap = "count" in options ? { stopWhen: ai.isStepCount(options.count) } : {};
  return { ai, settings: { model, tools, ...cap } };
}

const arms = {
  "Agent.run": () => runKitAgent(true),
  "Agent.run without tools": () => runKitAgent(false),

  async "Network.run"() {
    const { kit, model, agent } = await kitAgent();
    await kit.createNetwork({ name: "network", agents: [agent], defaultModel: model, router: () => agent, ...options }).run(prompt);
  },

  async generateText() {
    const { ai, settings } = await aiSettings();
    const { text, finishReason } = await ai.generateText({ ...settings, prompt });
    return { text, finishReason };
  },

  async "ToolLoopAgent.generate"() {
    const { ai, settings } = await aiSettings();
    const { text, finishReason } = await new ai.ToolLoopAgent(settings).generate({ prompt });
    return { text, finishReason };
  },

  async runWithTools() {
    const { runWithTools } = await import("@cloudflare/ai-utils");
    // A Worker's binding, which here asks the capture server.
    const binding = {
      async run(model, input) {
        const response = await fetch(`${url}/chat/completions`, { method: "POST", body: JSON.stringify({ model, ...input }) });
        const calls = (await response.json()).choices[0].message.tool_calls ?? [];
        return { tool_calls: calls.map((call) => ({ name: call.function.name, arguments: JSON.parse(call.function.arguments) })) };
      },
    };
    const tools = [{ name: "weather", description: "Weather", parameters: schema, function: lookUp }];
    await runWithTools(binding, "capture", { messages: [{ role: "user", content: prompt }], tools }, options);
  },

  async "Chat.ask"() {
    const { createLLM } = await import("@node-llm/core");
    const llm = createLLM({ provider: "openai", openaiApiKey: apiKey, openaiApiBase: url });
    const tool = { type: "function", function: { name: "weather", description: "Weather", parameters: schema }, handler: lookUp };
    await llm.chat("gpt-4o").withTool(tool).ask(prompt, options);
  },

  async "ChatSession.sendMessage"() {
    const { initializeApp } = await import("@firebase/app");
    const { getAI, getGenerativeModel } = await import("@firebase/ai");
    const ai = getAI(initializeApp({ apiKey, projectId: "capture", appId: "capture" }));
    const tools = [{ functionDeclarations: [{ name: "weather", description: "Weather", functionReference: lookUp }] }];
    await getGenerativeModel(ai, { model: "capture", tools }, { baseUrl: url, ...options }).startChat().sendMessage(prompt);
  },

  async "Runner.run"() {
    const { Agent, Runner, tool } = await import("@openai/agents-core");
    const { OpenAIChatCompletionsModel } = await import("@openai/agents-openai");
    const { OpenAI } = await import("openai");
    const model = new OpenAIChatCompletionsModel(new OpenAI({ apiKey, baseURL: url }), "capture");
    const tools = [tool({ name: "weather", description: "Weather", parameters, execute: lookUp })];
    await new Runner({ tracingDisabled: true }).run(new Agent({ name: "agent", model, tools }), prompt, options);
  },
};

const seen = await arms[arm]().catch((error) => ({ error: `${error.constructor.name}: ${error.message}` }));
process.stdout.write(`\n${JSON.stringify({ ...seen, toolRuns })}\n`, () => process.exit(0));
