kind: hazard
id: unbounded-by-default
severity: 90
explanation: >-
  With its cap left out, the loop calls the model for as long as the model asks for tools. One confused run can spend
  without limit.
when:
  kind: loop
  calls_by_default: unlimited
message: "{owners}: no limit on model calls by default."
advice: Set {option} in every call.
instead:
  - when: { option: "" }
    advice: The loop has no cap to set. Stop it from outside, with a counter or an abort signal.
  - when: { history: replaced }
    advice: Set {option} to 1, and call it from an outer loop that keeps the history.
  - when: { calls_at_zero: unlimited }
    advice: Set {option} to 1 or more in every call.
evidence: [fact, default]
relies:
  option: [omitted, "null"]
  tools: true
examples:
  match:
    - |
      export async function run({ model, tools, messages, maxSteps }) {
        let step = 0;
        while (true) {
          const reply = await model.doGenerate({ messages, tools });
          if (reply.toolCalls.length === 0) return reply;
          const results = await Promise.all(reply.toolCalls.map((call) => tools[call.name].execute(call.input)));
          messages = [...messages, reply.message, ...results];
          step++;
          if (maxSteps !== undefined && step >= maxSteps) return reply;
        }
      }
  no_match:
    - |
      export async function run({ model, tools, messages, maxSteps = 10 }) {
        let step = 0;
        while (true) {
          const reply = await model.doGenerate({ messages, tools });
          if (reply.toolCalls.length === 0) return reply;
          const results = await Promise.all(reply.toolCalls.map((call) => tools[call.name].execute(call.input)));
          messages = [...messages, reply.message, ...results];
          step++;
          if (step >= maxSteps) return reply;
        }
      }
