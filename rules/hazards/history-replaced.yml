kind: hazard
id: history-replaced
severity: 80
explanation: >-
  Each pass throws away the messages of the passes before it. The model does not learn what its tools did, so it asks
  for them again.
when:
  kind: history
  value: replaced
message: "{owners}: each pass replaces the history, so the next model call lacks earlier messages or tool results."
advice: >-
  Allow one model call only, and call it from an outer loop that keeps the history. Make tools with side effects
  idempotent.
instead:
  - when: { calls_by_default: 1 }
    advice: >-
      Leave the cap as it is, and call it from an outer loop that keeps the history. Make tools with side effects
      idempotent.
relies:
  option: [above-one, other]
  tools: true
examples:
  match:
    - |
      export async function run({ model, tools, messages, maxSteps = 5 }) {
        let step = 0;
        while (true) {
          const reply = await model.doGenerate({ messages, tools });
          if (reply.toolCalls.length === 0) return reply;
          const results = await Promise.all(reply.toolCalls.map((call) => tools[call.name].execute(call.input)));
          messages = [reply.message];
          step++;
          if (step >= maxSteps) return reply;
        }
      }
  no_match:
    - |
      export async function run({ model, tools, messages, maxSteps = 5 }) {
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
