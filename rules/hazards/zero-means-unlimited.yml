kind: hazard
id: zero-means-unlimited
severity: 60
explanation: >-
  A cap of 0 switches the limit off. Code that passes a remaining budget gets an endless loop just when the budget runs
  out.
when:
  kind: loop
  calls_at_zero: unlimited
  option: { matches: . }
message: "{owners}: a count of 0 in {option} means no limit on model calls."
advice: Keep the count in {option} at 1 or more, above all where it is computed.
relies:
  option: [zero]
  tools: true
examples:
  match:
    - |
      export async function run({ model, tools, messages, maxSteps = 10 }) {
        let step = 0;
        while (true) {
          const reply = await model.doGenerate({ messages, tools });
          if (reply.toolCalls.length === 0) return reply;
          const results = await Promise.all(reply.toolCalls.map((call) => tools[call.name].execute(call.input)));
          messages = [...messages, reply.message, ...results];
          step++;
          if (maxSteps && step >= maxSteps) return reply;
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
