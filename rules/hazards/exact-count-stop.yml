kind: hazard
id: exact-count-stop
severity: 30
advisory: true
explanation: >-
  The loop stops only when the step count equals the cap. A cap that the count never lands on, such as 0, -1 or 2.5,
  never stops it.
when:
  kind: loop
  exact_count: true
message: "{owners}: {option} is tested with ===, so a count of 0, -1 or 2.5 never stops the loop."
advice: Pass a whole number of 1 or more, or a stop condition of your own that tests with >=.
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
          if (step === maxSteps) return reply;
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
